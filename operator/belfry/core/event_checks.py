"""What can be wrong with a trigger that is not a schedule."""

from belfry.core.durations import parse_duration
from belfry.core.problems import NotReady, Problem, Stalled, unparsed
from belfry.core.quoting import quoted
from belfry.core.webhook_checks import webhook_problems
from belfry.model.project import ProjectSpec
from belfry.model.trigger import TriggerSpec, When


def event_problems(when: When) -> list[Problem]:
    if when.type == "webhook":
        return webhook_problems(when) + unparsed(("spec.trigger.mergeWindow", parse_duration, when.merge_window))
    follows_runs = when.event_name in ("onRunSucceeded", "onRunFailed")
    if follows_runs and when.of is None:
        return [Problem("spec.trigger.of", f"{when.event_name} needs the name of the Trigger whose runs are meant")]
    if when.type == "event" and when.of and not follows_runs:
        return [Problem("spec.trigger.of", f"has no meaning for {when.event_name}")]
    return []


def unmet_by_project(spec: TriggerSpec, project: ProjectSpec) -> None:
    """Raises NotReady or Stalled."""
    when = spec.trigger
    if when.type == "webhook" and when.secret_name and when.secret_name not in project.webhook_secrets:
        cause = f'"{when.secret_name}" is not among the Project\'s webhookSecrets; add it there'
        raise Stalled([Problem("spec.trigger.secretName", cause)], "ExceedsProject")
    if when.type == "channel" and when.inbox not in project.inboxes:
        raise NotReady("InboxMissing", f"spec.trigger.inbox: the Project has no inbox {quoted(when.inbox or '')}")
    if when.event_name == "afterTurn" and spec.enabled and project.workspace.persistent_volume_claim is None:
        cause = "the curator keeps its files in the workspace, so the Project needs workspace.persistentVolumeClaim"
        raise Stalled([Problem("spec.trigger.event", cause)], "NeedsVolume")
