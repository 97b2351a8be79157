"""The effective grant. The Job enforces this value and status shows it, so it is computed here alone."""

from dataclasses import dataclass, replace
from typing import Self

from belfry.core.problems import Problem, Stalled, noting
from belfry.core.tools import (
    BUILT_IN,
    MANAGING,
    PADDOCKS_BROWSER,
    SHELLS,
    SPAWNING,
    WITHOUT_EFFECT,
    canonical_tool,
    is_granted,
    is_own,
    is_within,
    mcp_server_of,
)
from belfry.model.history import RunRecord
from belfry.model.inbound import Ceiling
from belfry.model.project import ProjectSpec
from belfry.model.run import Turn
from belfry.model.trigger import PermissionMode, TriggerSpec

WEAKEST_FIRST: tuple[PermissionMode, ...] = ("plan", "default", "acceptEdits", "bypassPermissions")
_NOT_BY_LIST = "these tools follow from the Project's selfManagement and from maxSpawnDepth"


@dataclass(frozen=True, slots=True)
class Grant:
    tools: tuple[str, ...]
    """With Belfry's own, for managing triggers and for spawning."""
    permission_mode: PermissionMode
    keeper: bool
    """Only the keeper may write the prompts on a shared volume."""
    notes: tuple[str, ...] = ()
    spawn_depth: int = 0

    @classmethod
    def held_by(cls, run: Turn | Ceiling) -> Self:
        return cls(tuple(run.tools), run.permission_mode, run.keeper, spawn_depth=run.spawn_depth)

    def ceiling(self, max_cost_usd: float) -> Ceiling:
        return Ceiling(
            tools=self.tools,
            permission_mode=self.permission_mode,
            keeper=self.keeper,
            spawn_depth=self.spawn_depth,
            max_cost_usd=max_cost_usd,
        )

    @property
    def manages(self) -> bool:
        return any(tool in MANAGING for tool in self.tools)

    @property
    def mcp_servers(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(mcp_server_of, self.tools))))


def covers(caller: Grant, target: Grant | None) -> bool:
    """Whether a run of `target` could do nothing that `caller` cannot. None is a grant that cannot be computed."""
    return (
        target is not None
        and all(is_within(tool, caller.tools) for tool in target.tools)
        and WEAKEST_FIRST.index(target.permission_mode) <= WEAKEST_FIRST.index(caller.permission_mode)
        and target.keeper <= caller.keeper
        and target.spawn_depth <= caller.spawn_depth
    )


def may_read(reader: Grant | Ceiling, run: RunRecord) -> bool:
    """A transcript holds what its tools gave, which a run without those tools has no other way to get."""
    if run.tools is None or run.permission_mode == "bypassPermissions" != reader.permission_mode:
        return False
    return all(is_own(tool) or is_within(tool, reader.tools) for tool in run.tools)


def narrowed(grant: Grant, ceiling: Grant) -> Grant:
    """The most that both cover."""
    kept = [tool for tool in grant.tools if is_within(tool, ceiling.tools)]
    under_wildcards = [tool for tool in ceiling.tools if is_granted(tool, grant.tools) and not is_granted(tool, kept)]
    return Grant(
        (*kept, *under_wildcards),
        min(grant.permission_mode, ceiling.permission_mode, key=WEAKEST_FIRST.index),
        grant.keeper and ceiling.keeper,
        spawn_depth=min(grant.spawn_depth, ceiling.spawn_depth),
    )


def for_a_child(parent: Grant) -> Grant:
    depth = max(parent.spawn_depth - 1, 0)
    return replace(parent, tools=tuple(t for t in parent.tools if depth or t not in SPAWNING), spawn_depth=depth)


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
    idle = WITHOUT_EFFECT | dict.fromkeys(filter(is_own, asked), _NOT_BY_LIST)
    if curator := spec.trigger.event_name == "afterTurn":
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
    # Plan mode changes nothing, and a run that a plan has started or armed would be a change.
    acts = not curator and spec.run.permission_mode != "plan"
    depth = spec.run.max_spawn_depth if acts else 0
    manages = acts and project.self_management and spec.run.self_management
    tools += (MANAGING if manages else ()) + (SPAWNING if depth else ())
    return Grant(tools, spec.run.permission_mode, keeper, tuple(notes), depth)


def _beyond_project(tool: str, ceiling: tuple[str, ...], project: ProjectSpec) -> str | None:
    server = mcp_server_of(tool)
    if server and server not in project.mcp_servers:
        return f'the Project has no MCP server "{server}"; add it to its mcpServers'
    if is_granted(tool, ceiling) or project.keeper.tools is None:
        return None
    return f'"{tool}" is not among the Project\'s keeper.tools; drop it or add it there'
