"""Fires that come from outside a schedule. Each waits in the store's inbox until it has a record."""

from typing import Literal

from pydantic import AwareDatetime

from belfry.model.base import Record
from belfry.model.trigger import PermissionMode

InboundCause = Literal[
    "webhook", "channel", "onArchive", "afterTurn", "onRunSucceeded", "onRunFailed", "reply", "spawn", "request"
]
# What these bring is the turn's prompt, in place of the trigger's.
MESSAGES: tuple[InboundCause, ...] = ("reply", "spawn")

# A fire that a run caused is one deeper than that run's. Past this it is skipped, which ends loops.
MAX_DEPTH = 8


class Ceiling(Record):
    """The grant of the run that caused a fire. Whatever becomes of the trigger meanwhile, its run gets no more."""

    tools: tuple[str, ...]
    permission_mode: PermissionMode
    keeper: bool
    spawn_depth: int
    max_cost_usd: float | None = None


class Queued(Record):
    """All that admission needs of a waiting fire, and so all that is kept in memory."""

    namespace: str
    id: str
    """The name that its Job and its record will have."""
    project: str
    trigger: str
    trigger_uid: str
    cause: InboundCause
    received: AwareDatetime
    """To the microsecond, since it orders a trigger's fires."""
    depth: int = 0
    merge_key: str | None = None
    """Fires that wait with the same one make one run."""
    session_id: str | None = None
    """For a reply: the chat that it goes on with."""
    ceiling: Ceiling | None = None
    model: str | None = None
    """For a spawn: a model in place of the trigger's."""


class Inbound(Record):
    queued: Queued
    key: str
    """A digest of what makes it the same event. It is unique among the fires of one namespace and trigger name."""
    payload: str


class Payload(Record):
    """What a fire brought. It is data for the agent, except in a turn that has no prompt of its own."""

    cause: InboundCause
    text: str
