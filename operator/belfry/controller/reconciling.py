"""The loop: for each trigger that changed or fell due, gather the facts, decide, and hand the plan to the edges.

Nothing is awaited between gathering and booking a decision, which makes admission serial without a lock.
"""

import asyncio
import logging
from collections import Counter, OrderedDict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from time import monotonic
from typing import Protocol

from belfry.cluster.client import ApiError, Client
from belfry.controller.announcing import Announcer
from belfry.controller.chronicling import Chronicler
from belfry.controller.consequences import Consequences
from belfry.controller.cron_jobs import CronJobKeeper
from belfry.controller.gathering import Gatherer
from belfry.controller.inbox import Inbox
from belfry.controller.launching import Launch, Launcher
from belfry.controller.lookups import Unknown
from belfry.controller.publishing import Publisher
from belfry.controller.recording import Recorder
from belfry.controller.settings import Settings
from belfry.controller.tending import JobTender
from belfry.controller.timers import LAST_SLEEP_SECONDS, Timers
from belfry.controller.withdrawing import Withdrawer
from belfry.controller.world import World
from belfry.core.admission import Fire
from belfry.core.decisions import decide
from belfry.core.following import is_new
from belfry.core.plans import Facts, Plan
from belfry.core.records import active_run
from belfry.core.resources import Key, Trigger
from belfry.store.store import Store

# How long changes are worked on before timers and sockets get a turn.
SLICE_SECONDS = 0.005
WAIT_FOR_THE_STORE_SECONDS = 3
PAUSE_AFTER_A_BUG = timedelta(seconds=30)
log = logging.getLogger(__name__)


class Part(Protocol):
    async def run(self) -> None: ...


def clock() -> datetime:
    return datetime.now(UTC)


class Reconciler:
    def __init__(self, client: Client, world: World, store: Store, settings: Settings) -> None:
        self._world = world
        self._changed: OrderedDict[Key, None] = OrderedDict()
        self._stirred = asyncio.Event()
        self._timers = Timers()
        self._undecided: set[Key] = set()
        self.all_decided = asyncio.Event()
        """Set once each trigger that was there at the start has had a decision."""
        install = settings.install
        self._gatherer = Gatherer(client, world, self.wake, install, clock())
        self._launcher = Launcher(client, world, store, install, self._launched)
        self.calm = self._launcher.idle
        self.publisher = Publisher(client, world, self.calm)
        self.announcer = Announcer(client, self.calm)
        self.recorder = Recorder(store, self.calm)
        self.inbox = Inbox(world, store, self.recorder, self.wake)
        launching = self._launcher.in_flight
        self.withdrawer = Withdrawer(world, self.inbox, self.publisher, self.recorder, launching, self.wake)
        spending, status_of = self._gatherer.spending, self.publisher.status_of
        self._chronicler = Chronicler(world, store, self.recorder, spending, status_of, settings.retention)
        self.recorder.before_storing.append(Consequences(world, store, self.inbox, self.recorder, status_of).raise_for)
        self._tender = JobTender(client, world, self.recorder, self.calm)
        self._cron_jobs = CronJobKeeper(client, world, install, self.wake)
        self._chores = [part.chores for part in (self.publisher, self.announcer, self._tender, self._cron_jobs)]

    def wake(self, key: Key) -> None:
        if key not in self._launcher.in_flight:  # or it is woken when its launch has ended
            self._changed[key] = None
            self._stirred.set()

    async def run(self) -> None:
        """To be started once the world has been listed."""
        self._world.on_change = self.wake
        self._world.triggers.listeners.append(self._trigger_changed)
        self._take_stock()
        self._undecided = set(self._changed)
        parts: list[Part] = [self._gatherer.lookups, self._gatherer.warnings, self._launcher, self.recorder]
        async with asyncio.TaskGroup() as tasks:
            for part in (*parts, self.inbox, self._chronicler, *self._chores):
                tasks.create_task(part.run())
            await asyncio.sleep(0)  # the launcher takes work only once it runs
            # What deleted triggers have spent is in the store alone.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._chronicler.first_try_over.wait(), WAIT_FOR_THE_STORE_SECONDS)
            prepared_for = None
            while True:
                self._work_a_slice()
                if not self._undecided and not self.all_decided.is_set():
                    log.info("All triggers have been looked at")
                    self.all_decided.set()
                first, now = self._timers.first(), clock()
                if first and first != prepared_for and (first - now).total_seconds() <= LAST_SLEEP_SECONDS:
                    prepared_for = first
                    self._launcher.prepare(self._timers.next_due())
                await self._rest(self._timers.sleep_seconds(now))

    async def settle(self) -> None:
        """Waits until all that was decided has been written."""
        while self._changed or self._launcher.in_flight or any(self._chores):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        await self.recorder.flushed.wait()

    def _take_stock(self) -> None:
        """Every run that may be going is on the books, and the line as it stood, before the first fire is admitted."""

        def waiting_since(trigger: Trigger) -> datetime:
            return trigger.status.waiting.since if trigger.status.waiting else trigger.created

        for trigger in sorted(self._world.triggers, key=waiting_since):
            try:
                self._take_stock_of(trigger)
            except Exception:
                log.exception("Cannot take stock of %s/%s; the other triggers go on", *trigger.key)
            self.wake(trigger.key)

    def _take_stock_of(self, trigger: Trigger) -> None:
        known = {run.job for run in trigger.status.active or []}
        unseen = [job for job in self._world.jobs_of(trigger).values() if job.name not in known]
        going = (job for job in unseen if not job.ending or is_new(job, trigger.status))
        self._gatherer.book(trigger, trigger.status, [active_run(trigger.key[0], job).max_cost_usd for job in going])
        self._chronicler.record_what_is_known(trigger, clock())

    def _trigger_changed(self, key: Key, before: Trigger | None, after: Trigger | None) -> None:
        if before and not before.deleting and (after is None or after.deleting or after.owner != before.owner):
            self._chronicler.close_the_books(before, clock())

    def _work_a_slice(self) -> None:
        if due := self._timers.pop_due(clock()):
            # Ahead of mere changes, and the namespaces with few ahead of those with many.
            sizes = Counter(namespace for namespace, _ in due)
            for key in sorted(due, key=lambda key: sizes[key[0]])[::-1]:
                self._changed[key] = None
                self._changed.move_to_end(key, last=False)
        until = monotonic() + SLICE_SECONDS
        while self._changed and monotonic() < until:
            self._reconcile(next(iter(self._changed)))

    async def _rest(self, seconds: float) -> None:
        if self._changed:
            await asyncio.sleep(0)
            return
        self._stirred.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stirred.wait()

    def _reconcile(self, key: Key) -> None:
        self._changed.pop(key, None)
        if key in self._launcher.in_flight:
            return  # It is woken when the launch has ended.
        self._undecided.discard(key)
        trigger, now = self._world.triggers.get(key), clock()
        if trigger is None or trigger.deleting:
            self._timers.set(key, None)
            self._gatherer.forget(key)
            self.inbox.abandon(key)
            return
        try:
            facts = self._gatherer.facts(
                trigger,
                self.publisher.status_of(trigger),
                self.inbox.of(key) if self.inbox.loaded else None,
                self._cron_jobs.refusals.get(key),
                now,
            )
            self._carry_out(trigger, facts, decide(trigger, facts, now), now)
        except Unknown:
            if not self.all_decided.is_set():
                self._undecided.add(key)
        except Exception:
            log.exception("Cannot reconcile %s/%s; the other triggers go on", *key)
            self._timers.set(key, now + PAUSE_AFTER_A_BUG)

    def _carry_out(self, trigger: Trigger, facts: Facts, plan: Plan, now: datetime) -> None:
        owner = trigger.owner
        if plan.start:
            self._launcher.add(Launch(trigger, facts.project, *plan.start))
        queued = plan.start[0].queued if plan.start else None
        self._gatherer.book(trigger, plan.status, [plan.coming.max_cost_for(queued)] if plan.coming else [])
        self._gatherer.book_held(trigger, facts.project, len(facts.held) + bool(plan.start and plan.start[0].held))
        self._gatherer.warnings.set_asking(trigger.key, plan.needs_warnings)
        for record in plan.records:
            self.recorder.record(record)
        if plan.settled:
            self.inbox.settle(trigger.key, plan.settled)
            self.wake(trigger.key)
        self._timers.set(trigger.key, plan.wake_at)
        self.publisher.set_status(trigger, plan.status)
        self._tender.tend(owner, facts, plan)
        self._cron_jobs.wish(owner, plan.cron_job)
        for notice in plan.notices:
            self.announcer.announce(owner.reference() | {"namespace": owner.namespace}, notice, now)

    def _launched(self, key: Key, fire: Fire, error: ApiError | None) -> None:
        self._gatherer.note_launch(key, fire, error, clock())
        self.wake(key)
