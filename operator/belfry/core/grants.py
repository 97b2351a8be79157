"""The effective grant. The Job enforces this value and status shows it, so it is computed here alone."""

from dataclasses import dataclass

from belfry.core.problems import Problem, Stalled, noting
from belfry.core.tools import (
    BUILT_IN,
    PADDOCKS_BROWSER,
    SHELLS,
    WITHOUT_EFFECT,
    canonical_tool,
    is_granted,
    mcp_server_of,
)
from belfry.model.project import ProjectSpec
from belfry.model.trigger import PermissionMode, TriggerSpec


@dataclass(frozen=True, slots=True)
class Grant:
    tools: tuple[str, ...]
    permission_mode: PermissionMode
    keeper: bool
    """Only the keeper may write the prompts on a shared volume."""
    notes: tuple[str, ...] = ()

    @property
    def mcp_servers(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(mcp_server_of, self.tools))))


def tool_problems(written: list[str], path: str) -> list[Problem]:
    problems: list[Problem] = []
    for index, name in enumerate(written):
        with noting(problems, f"{path}[{index}]"):
            canonical_tool(name)
    return problems


def effective_grant(spec: TriggerSpec, project: ProjectSpec) -> Grant:
    """Takes tool names that have been checked. Raises Stalled if the trigger asks for more than the Project allows."""
    ceiling = BUILT_IN if project.keeper.tools is None else tuple(map(canonical_tool, project.keeper.tools))
    # What was written decides whether the keeper's tools apply: a list of names without effect grants nothing.
    keeper = spec.trigger.type == "schedule" and not spec.run.tools
    asked = ceiling if keeper else tuple(map(canonical_tool, spec.run.tools))
    idle = WITHOUT_EFFECT
    if spec.trigger.event_name == "afterTurn":
        idle = dict.fromkeys(asked, "the curator has no tools")
    if "playwright" not in project.mcp_servers:
        idle = idle | {PADDOCKS_BROWSER: 'the Project has no MCP server "playwright"'}
    problems = [
        Problem(f"spec.run.tools[{index}]", cause)
        for index, name in enumerate(asked)
        if name not in idle and (cause := _beyond_project(name, ceiling, project))
    ]
    if spec.run.permission_mode == "bypassPermissions" and not project.limits.allow_bypass_permissions:
        cause = "bypassPermissions needs a Project with limits.allowBypassPermissions: true"
        problems.append(Problem("spec.run.permissionMode", cause))
    if problems:
        raise Stalled(problems, "ExceedsProject")
    distinct = dict.fromkeys(asked)
    tools = tuple(name for name in distinct if name not in idle)
    notes = [f"{name} has no effect: {idle[name]}." for name in distinct if name in idle]
    if shells := [name for name in tools if name in SHELLS]:
        notes.append(f"Runs have a shell, through {' and '.join(shells)}.")
    return Grant(tools, spec.run.permission_mode, keeper, tuple(notes))


def _beyond_project(tool: str, ceiling: tuple[str, ...], project: ProjectSpec) -> str | None:
    server = mcp_server_of(tool)
    if server and server not in project.mcp_servers:
        return f'the Project has no MCP server "{server}"; add it to its mcpServers'
    if is_granted(tool, ceiling) or project.keeper.tools is None:
        return None
    return f'"{tool}" is not among the Project\'s keeper.tools; drop it or add it there'
