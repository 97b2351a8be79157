"""Makes the fires that wait in the inbox, and says which triggers an event concerns."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from belfry.core.jobs import digest, keyed_job_name
from belfry.core.resources import Trigger
from belfry.model.history import RunRecord
from belfry.model.inbound import Ceiling, Inbound, InboundCause, Queued
from belfry.model.status import TriggerStatus
from belfry.model.trigger import Event, TriggerSpec

CURATOR_PAUSE = timedelta(minutes=5)
PREFERRED_CURATOR = "curate-overview"
FOLLOW_UPS: dict[str, Event] = {"Succeeded": "onRunSucceeded", "Failed": "onRunFailed", "Lost": "onRunFailed"}


class QueueFull(Exception):
    pass


def inbound(
    trigger: Trigger,
    cause: InboundCause,
    key: str,
    payload: str,
    now: datetime,
    *,
    depth: int = 0,
    merge_key: str | None = None,
    session_id: str | None = None,
    ceiling: Ceiling | None = None,
    model: str | None = None,
) -> Inbound:
    """Two fires of one trigger with the same cause and key are one event."""
    owner, identity = trigger.owner, digest(f"{cause}:{key}", 40)
    queued = Queued(
        namespace=owner.namespace,
        id=keyed_job_name(owner, identity),
        project=trigger.project,
        trigger=owner.name,
        trigger_uid=owner.uid,
        cause=cause,
        received=now,
        depth=depth,
        merge_key=merge_key and digest(merge_key, 20),
        session_id=session_id,
        ceiling=ceiling,
        model=model,
    )
    return Inbound(queued=queued, key=identity, payload=payload)


def is_listening(trigger: Trigger, status: TriggerStatus) -> bool:
    """One that is not ready listens too: its fires wait until it is mended, or expire."""
    enabled = isinstance(trigger.spec, TriggerSpec) and trigger.spec.enabled
    return enabled and not (trigger.deleting or trigger.controls.paused or status.finished)


def listening_since(trigger: Trigger, status: TriggerStatus, now: datetime) -> datetime:
    if status.cursor:
        return status.cursor.passed
    return trigger.created if status.observed_generation == -1 and trigger.generation == 1 else now


def event_of(trigger: Trigger) -> Event | None:
    return trigger.spec.trigger.event_name if isinstance(trigger.spec, TriggerSpec) else None


def curator_among(triggers: Iterable[Trigger]) -> Trigger | None:
    """A project has one, since two would overwrite each other's files."""
    enabled = [t for t in triggers if event_of(t) == "afterTurn" and isinstance(t.spec, TriggerSpec) and t.spec.enabled]
    return min(enabled, key=lambda t: (t.owner.name != PREFERRED_CURATOR, t.created, t.owner.name), default=None)


def follows(trigger: Trigger, run: RunRecord) -> bool:
    if not isinstance(trigger.spec, TriggerSpec) or run.reason == "TriggerDeleted":
        return False
    return event_of(trigger) == FOLLOW_UPS.get(run.outcome, "") and trigger.spec.trigger.of == run.trigger


def last_start(status: TriggerStatus) -> datetime | None:
    ended = [status.last_run.start_time] if status.last_run else []
    return max([*ended, *(run.start_time for run in status.active or [])], default=None)
