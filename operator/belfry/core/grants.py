"""The effective grant. The Job enforces this value and status shows it, so it is computed here alone."""

from dataclasses import dataclass

from belfry.core.problems import Problem, Stalled, noting
from belfry.core.tools import BUILT_IN, SHELLS, WITHOUT_EFFECT, canonical_tool
from belfry.model.project import ProjectSpec
from belfry.model.trigger import PermissionMode, TriggerSpec


@dataclass(frozen=True, slots=True)
class Grant:
    tools: tuple[str, ...]
    permission_mode: PermissionMode
    notes: tuple[str, ...] = ()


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
    asked = tuple(map(canonical_tool, spec.run.tools)) or (ceiling if spec.trigger.type == "schedule" else ())
    problems = [
        Problem(
            f"spec.run.tools[{index}]", f'"{name}" is not among the Project\'s keeper.tools; drop it or add it there'
        )
        for index, name in enumerate(asked)
        if name not in ceiling and name not in WITHOUT_EFFECT
    ]
    if spec.run.permission_mode == "bypassPermissions" and not project.limits.allow_bypass_permissions:
        cause = "bypassPermissions needs a Project with limits.allowBypassPermissions: true"
        problems.append(Problem("spec.run.permissionMode", cause))
    if problems:
        raise Stalled(problems, "ExceedsProject")
    distinct = dict.fromkeys(asked)
    tools = tuple(name for name in distinct if name not in WITHOUT_EFFECT)
    notes = [f"{name} has no effect: {WITHOUT_EFFECT[name]}." for name in distinct if name in WITHOUT_EFFECT]
    if shells := [name for name in tools if name in SHELLS]:
        notes.append(f"Runs have a shell, through {' and '.join(shells)}.")
    return Grant(tools, spec.run.permission_mode, tuple(notes))
