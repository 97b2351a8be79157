"""What can be wrong with a Project beyond its shape."""

from belfry.core.grants import tool_problems
from belfry.core.problems import Problem, unparsed
from belfry.core.zones import zone_named
from belfry.model.project import ProjectSpec


def project_problems(project: ProjectSpec) -> list[Problem]:
    problems = unparsed(("spec.timeZone", zone_named, project.time_zone))
    for name, inbox in project.inboxes.items():
        problems += tool_problems(inbox.tools, f"spec.inboxes.{name}.tools")
    return problems + tool_problems(project.keeper.tools or [], "spec.keeper.tools")
