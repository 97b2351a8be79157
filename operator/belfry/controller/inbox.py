"""Where every fire that is no slot and no request waits. It is in the store before its sender hears yes."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta

from belfry.controller.recording import Recorder
from belfry.controller.world import World
from belfry.core.inbound import QueueFull
from belfry.core.records import queued_record
from belfry.core.resources import Key, Trigger
from belfry.model.inbound import Inbound, Queued
from belfry.model.project import Limits, ProjectSpec
from belfry.store.store import Store, StoreDown

BATCH_SIZE = 200
RETRY_SECONDS = 1
log = logging.getLogger(__name__)


class Inbox:
    def __init__(self, world: World, store: Store, recorder: Recorder, wake: Callable[[Key], None]) -> None:
        self._world, self._store, self._recorder, self._wake = world, store, recorder, wake
        self._lines: dict[Key, dict[str, Queued]] = {}
        self._counts = Counter[Key]()
        self._arrivals: list[tuple[Inbound, asyncio.Future[bool]]] = []
        self._stirred = asyncio.Event()
        self._in_step = self.loaded = False
        self._settled_meanwhile: set[Key] | None = None
        self._latest = datetime.now(UTC)

    def of(self, trigger: Key) -> Mapping[str, Queued]:
        return self._lines.get(trigger, {})

    async def accept(self, trigger: Trigger, fire: Inbound, *, limited: bool = True) -> bool:
        """Returns whether it is new. Raises QueueFull and StoreDown."""
        queued, project = fire.queued, self._world.project_of(trigger)
        limits = project.spec.limits if project and isinstance(project.spec, ProjectSpec) else Limits()
        pool = queued.namespace, queued.project
        if limited and self._counts[pool] >= limits.max_queued_runs:
            if await self._store.has_fire(queued.namespace, queued.trigger, fire.key):
                return False
            raise QueueFull(
                f"the project has {limits.max_queued_runs} fires waiting, which is its limits.maxQueuedRuns"
            )
        stored = asyncio.Future[bool]()
        self._counts[pool] += 1
        self._arrivals.append((fire, stored))
        self._stirred.set()
        return await asyncio.shield(stored)

    def note_stored(self, fires: Iterable[Queued]) -> None:
        """For fires that were written in a transaction of their cause's own."""
        for queued in fires:
            key = queued.namespace, queued.trigger
            if queued.id not in self._lines.setdefault(key, {}):
                self._lines[key][queued.id] = queued
                self._counts[queued.namespace, queued.project] += 1
                self._wake(key)

    def doubt(self) -> None:
        """To be called after a write that may or may not have happened."""
        self._in_step = False
        self._stirred.set()

    def settle(self, trigger: Key, ids: Iterable[str]) -> None:
        """Their rows stop waiting when their records are stored."""
        line = self._lines.get(trigger, {})
        for name in ids:
            if queued := line.pop(name, None):
                self._counts[queued.namespace, queued.project] -= 1
            if self._settled_meanwhile is not None:
                self._settled_meanwhile.add((trigger[0], name))
        if not line:
            self._lines.pop(trigger, None)

    def abandon(self, trigger: Key) -> None:
        line = list(self._lines.get(trigger, {}).values())
        for queued in line:
            self._recorder.record(queued_record(queued, "TriggerDeleted", "The Trigger was deleted while it waited."))
        self.settle(trigger, (queued.id for queued in line))

    async def run(self) -> None:
        """One writer, so that fires which come together share a commit, and are in order."""
        while True:
            self._stirred.clear()
            if not self._in_step:
                await self._load()
            while self._arrivals:
                batch, self._arrivals = self._arrivals[:BATCH_SIZE], self._arrivals[BATCH_SIZE:]
                await self._write(batch)
            try:
                await asyncio.wait_for(self._stirred.wait(), None if self._in_step else RETRY_SECONDS)
            except TimeoutError:
                continue

    async def _load(self) -> None:
        self._in_step = True
        self._settled_meanwhile = settled = self._recorder.held_runs()
        try:
            waiting = await self._store.waiting_fires()
        except StoreDown:
            self._in_step = False
        else:
            if not self.loaded:
                self.loaded = True
                for key in self._lines:
                    self._wake(key)
            mine = self._world.namespaces
            self.note_stored(
                q for q in waiting if (q.namespace, q.id) not in settled and (not mine or q.namespace in mine)
            )
        finally:
            self._settled_meanwhile = None

    async def _write(self, batch: list[tuple[Inbound, asyncio.Future[bool]]]) -> None:
        fires = [self._stamped(fire) for fire, _ in batch]
        try:
            fresh = await self._store.enqueue(fires)
        except Exception as error:
            self._in_step = False
            for _, stored in batch:
                stored.set_exception(error)
        else:
            self.note_stored(fire.queued for fire, new in zip(fires, fresh, strict=True) if new)
            for (_, stored), new in zip(batch, fresh, strict=True):
                stored.set_result(new)
        for fire in fires:
            self._counts[fire.queued.namespace, fire.queued.project] -= 1

    def _stamped(self, fire: Inbound) -> Inbound:
        self._latest = max(datetime.now(UTC), self._latest + timedelta(microseconds=1))
        return fire.model_copy(update={"queued": fire.queued.model_copy(update={"received": self._latest})})
