"""Outcome events, which are pending until someone acknowledges them."""

from collections.abc import Sequence
from datetime import datetime

from belfry.controller.running import Controller
from belfry.model.base import Record
from belfry.model.history import RunRecord
from belfry.model.sinks import EventKind
from belfry.service.access import Scope
from belfry.service.callers import ACT, SEE


class Event(Record):
    id: int
    kind: EventKind
    time: datetime
    run: RunRecord


class EventList(Record):
    events: list[Event]
    cursor: str | None


class Events:
    def __init__(self, controller: Controller) -> None:
        self._store = controller.store

    async def pending(self, scope: Scope, *, cursor: str | None = None, limit: int = 100) -> EventList:
        """The oldest first."""
        await scope.require(SEE)
        page = await self._store.pending_events(*scope.key, cursor, limit)
        events = [Event(id=each.id, kind=each.kind, time=each.time, run=each.run) for each in page.items]
        return EventList(events=events, cursor=page.cursor)

    async def acknowledge(self, scope: Scope, ids: Sequence[int]) -> int:
        """Returns how many of them were pending."""
        await scope.require(ACT)
        return await self._store.acknowledge(*scope.key, ids)
