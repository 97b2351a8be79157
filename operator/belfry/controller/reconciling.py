"""The loop: for each trigger that changed or fell due, gather the facts, decide, and hand the plan to the edges.

Nothing is awaited between gathering and booking a decision, which makes admission serial without a lock.
"""

import asyncio
import logging
from collections import OrderedDict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from time import monotonic

from belfry.cluster.client import ApiError, Client
from belfry.controller.launching import CREATES_PER_NAMESPACE, Launch, Launcher
from belfry.controller.ledger import Ledger
from belfry.controller.publishing import Publisher
from belfry.controller.secrets import Secrets, Unknown
from belfry.controller.timers import LAST_SLEEP_SECONDS, Timers
from belfry.controller.world import World
from belfry.core.admission import PROJECT_FULL, Refusal
from belfry.core.decisions import decide
from belfry.core.jobs import Install
from belfry.core.plans import Facts, Plan
from belfry.core.resources import Key, Project, Trigger
from belfry.model import names
from belfry.model.status import TriggerStatus

# How long changes are worked on before timers and sockets get a turn.
SLICE_SECONDS = 0.005
PAUSE_AFTER_A_BUG = timedelta(seconds=30)
log = logging.getLogger(__name__)


def clock() -> datetime:
    return datetime.now(UTC)


class Reconciler:
    def __init__(self, client: Client, world: World, install: Install) -> None:
        self._client, self._world = client, world
        self._changed: OrderedDict[Key, None] = OrderedDict()
        self._stirred = asyncio.Event()
        self._timers, self._ledger = Timers(), Ledger()
        self._refusals: dict[Key, Refusal] = {}
        self._secrets = Secrets(client, self.wake)
        self._launcher = Launcher(client, world, install, self._launched)
        self._publisher = Publisher(client, world, self._launcher.idle)
        self._running_since = clock()

    def wake(self, key: Key) -> None:
        self._changed[key] = None
        self._stirred.set()

    async def run(self) -> None:
        """To be started once the world has been listed."""
        self._world.on_change = self.wake
        self._take_stock()
        async with asyncio.TaskGroup() as tasks:
            for work in (self._secrets.poll(), self._launcher.run(), self._publisher.run()):
                tasks.create_task(work)
            prepared_for = None
            while True:
                self._work_a_slice()
                first, now = self._timers.first(), clock()
                if first and first != prepared_for and (first - now).total_seconds() <= LAST_SLEEP_SECONDS:
                    prepared_for = first
                    tasks.create_task(self._client.open_connections(self._timers.crowd(CREATES_PER_NAMESPACE) + 1))
                await self._rest(self._timers.sleep_seconds(now))

    async def settle(self) -> None:
        """Waits until all that was decided has been written."""
        while self._changed or self._launcher.in_flight or self._publisher.backlog:  # noqa: ASYNC110
            await asyncio.sleep(0.02)

    def _take_stock(self) -> None:
        """Every run that may be going is on the books, and the line as it stood, before the first fire is admitted."""

        def waiting_since(trigger: Trigger) -> datetime:
            return trigger.status.waiting.since if trigger.status.waiting else self._running_since

        for trigger in sorted(self._world.triggers, key=waiting_since):
            unfinished = sum(job.ending is None for job in self._world.jobs_of(trigger).values())
            self._book(trigger, trigger.status, unfinished)
            self.wake(trigger.key)

    def _work_a_slice(self) -> None:
        for key in self._timers.pop_due(clock()):
            self._reconcile(key)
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
        self._secrets.release(key)
        trigger, now = self._world.triggers.get(key), clock()
        if trigger is None or trigger.deleting:
            self._forget(key)
            return
        try:
            facts = self._gather(trigger)
            self._carry_out(trigger, facts, decide(trigger, facts, now), now)
        except Unknown:
            return
        except Exception:
            log.exception("Cannot reconcile %s/%s; the other triggers go on", *key)
            self._timers.set(key, now + PAUSE_AFTER_A_BUG)

    def _gather(self, trigger: Trigger) -> Facts:
        project, status = self._world.project_of(trigger), self._publisher.status_of(trigger)
        missing = None
        if project and not isinstance(project.spec, list):
            just_applied = status.observed_generation != trigger.generation
            secret = project.spec.credentials.secret_name
            missing = self._secrets.missing(trigger.key, secret, names.MODEL_KEY, just_applied=just_applied)
        return Facts(
            status=status,
            project=project,
            running_since=self._running_since,
            missing=missing,
            jobs=self._world.jobs_of(trigger),
            pods=self._world.pods_of(trigger),
            load=self._ledger.load(_account(trigger, project), trigger.key),
            refusal=self._refusals.get(trigger.key),
        )

    def _carry_out(self, trigger: Trigger, facts: Facts, plan: Plan, now: datetime) -> None:
        runs = len(plan.status.active or [])
        if plan.start:
            self._launcher.add(Launch(trigger, facts.project, *plan.start))
            self._book(trigger, None, runs + 1)
        else:
            self._book(trigger, plan.status, runs)
        self._timers.set(trigger.key, plan.wake_at)
        self._publisher.set_status(trigger, plan.status)
        for notice in plan.notices:
            self._publisher.announce(trigger.owner, notice, now)
        for job in plan.prune:
            self._publisher.prune(trigger.owner.namespace, job)

    def _book(self, trigger: Trigger, status: TriggerStatus | None, runs: int) -> None:
        waits = bool(status and status.waiting and status.waiting.reason == PROJECT_FULL)
        for key in self._ledger.enter(
            _account(trigger, self._world.project_of(trigger)), trigger.key, runs, waits=waits
        ):
            self.wake(key)

    def _forget(self, key: Key) -> None:
        self._timers.set(key, None)
        self._refusals.pop(key, None)
        for waiter in self._ledger.close(key):
            self.wake(waiter)

    def _launched(self, key: Key, error: ApiError | None) -> None:
        before = self._refusals.pop(key, None)
        if error:
            attempts = before.attempts + 1 if before else 1
            retry_at = clock() + timedelta(seconds=error.pause(attempts))
            self._refusals[key] = Refusal(f"The Job could not be created: {error}.", retry_at, attempts)
        self.wake(key)


def _account(trigger: Trigger, project: Project | None) -> Key:
    return trigger.owner.namespace, project.name if project else ""
