"""Paddock's four trigger tools, with its names and result shapes."""

from typing import Annotated, Any, Literal

from belfry.api.mcp_tools import Arguments, Blankable, Services, Text, Tool, Trimmed, shown
from belfry.model.base import Json
from belfry.model.trigger import Event, PermissionMode, Run, Signature
from belfry.service.access import Scope
from belfry.service.errors import Invalid
from belfry.service.trigger_patches import patched
from belfry.service.triggers import TriggerView
from belfry.service.visibility import SCHEDULE_ID, is_visible, require_visible


class Named(Arguments):
    name: Trimmed
    """The trigger's name: up to 64 letters, digits and . _ -"""


class Patch(Named):
    type: Annotated[Literal["schedule", "event", "webhook", "channel"] | None, Blankable] = None
    """Needed for a new trigger. It replaces all that says when the trigger fires, so give those fields with it."""
    cron: Text = None
    """For a schedule: five cron fields, or a macro such as @daily."""
    interval: Text = None
    """For a schedule, in place of cron: a duration such as 30m."""
    run_at: Text = None
    """For a schedule that fires once: a time such as 2027-03-01T09:00:00Z."""
    time_zone: Text = None
    """The IANA zone of cron and run_at. Default: the project's."""
    event: Annotated[Event | None, Blankable] = None
    """For type event."""
    of: Text = None
    """For onRunSucceeded and onRunFailed: the trigger whose runs are meant."""
    path: Text = None
    """For a webhook: the end of its URL."""
    secret_name: Text = None
    """For a webhook: one of the project's webhookSecrets."""
    signature: Annotated[Signature | None, Blankable] = None
    """For a webhook: how deliveries are signed."""
    inbox: Text = None
    """For a channel: one of the project's inboxes."""
    prompt: Text = None
    """The instruction. It clears prompt_file."""
    prompt_file: Text = None
    """A .md file under .paddock/triggers/, read at each fire. It clears prompt."""
    session: Annotated[Literal["new", "resume"] | None, Blankable] = None
    """A fresh chat at each fire, or one that goes on."""
    tools: list[str] | str | None = None
    """The only tools that its runs have, as an array or separated by commas or lines. A schedule with none runs as
    the keeper, with all of the project's tools."""
    model: Text = None
    permission_mode: Annotated[PermissionMode | None, Blankable] = None
    max_spawn_depth: int | None = None
    """How many levels of chats its runs may start."""
    max_turns: int | None = None
    enabled: bool | None = None
    """A new trigger is disabled unless this is true."""


async def set_trigger(services: Services, scope: Scope, patch: Patch) -> Json:
    """Creates a trigger, or changes the fields given and leaves the others. An agent can write only triggers that are
    no stronger than itself, so it should list their tools."""
    require_visible(scope.caller, patch.name)

    def change(before: Json | None) -> Json:
        if before is None and SCHEDULE_ID.fullmatch(patch.name):
            raise Invalid(f"name: {patch.name} has the form of a schedule's id; choose another")
        return patched(before, patch.model_dump())

    view = await services.authoring.edit(scope, patch.name, change)
    return {"set": True, "project": scope.project, "trigger": _flat(scope, view)}


async def list_triggers(services: Services, scope: Scope, _: Arguments) -> Json:
    """Lists the project's triggers of all types, each with what it declares and its state."""
    views = await services.triggers.listed(scope)
    flat = [_flat(scope, view) for view in views if is_visible(scope.caller, view.object_name)]
    return {"project": scope.project, "count": len(flat), "triggers": flat}


async def remove_trigger(services: Services, scope: Scope, given: Named) -> Json:
    """Deletes a trigger and ends its runs. Their history stays. `removed` is false if there was none."""
    removed = is_visible(scope.caller, given.name) and await services.triggers.remove(scope, given.name)
    return {"removed": removed, "project": scope.project, "name": given.name}


async def run_trigger(services: Services, scope: Scope, given: Named) -> Json:
    """Fires a trigger now, enabled or not, and returns without waiting for the run. The trigger's concurrency policy
    and the project's limits still apply."""
    require_visible(scope.caller, given.name)
    fired = await services.spawning.run_now(scope, given.name)
    ids = {"sessionId": fired.session_id, "runId": fired.run_id}
    return {"ran": True, "project": scope.project, "name": given.name, **ids, "state": fired.state}


def _failure(scope: Scope, view: TriggerView) -> str | None:
    """A summary can quote the run's log, so a weaker run gets only the reason."""
    last = view.last_run
    if last is None or last.outcome not in ("Failed", "Lost"):
        return None
    return last.summary if scope.caller.covers(view.trigger) else last.reason


def _flat(scope: Scope, view: TriggerView) -> Json:
    spec = view.spec
    when, run = spec.trigger.wire() if spec else {}, spec.run if spec else Run()
    return {
        "name": view.name,
        "agentName": f"trigger-{view.trigger.project}-{view.name}",
        "type": view.type,
        **{field: when.get(field) for field in ("cron", "interval", "runAt", "timeZone", "path")},
        "event": spec.trigger.event_name if spec else None,
        "prompt": run.prompt,
        "promptFile": run.prompt_file,
        "session": run.session,
        "tools": run.tools,
        "maxSpawnDepth": run.max_spawn_depth,
        "permissionMode": run.permission_mode,
        "model": run.model or None,
        "maxTurns": run.max_turns,
        "enabled": view.enabled,
        "status": "running" if view.running else "idle" if view.enabled and not view.paused else "disabled",
        "lastRunAt": shown(view.status.last_fire_time),
        "nextRunAt": shown(view.next_fire_time),
        "lastError": view.problem or _failure(scope, view),
    }


TOOLS: list[Tool[Any]] = [
    Tool(set_trigger, Patch),
    Tool(list_triggers, Arguments),
    Tool(remove_trigger, Named),
    Tool(run_trigger, Named),
]
