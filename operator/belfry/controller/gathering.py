"""Collects the facts for a decision, from memory alone, and keeps the books that later decisions read."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta

from belfry.cluster.client import ApiError, Client
from belfry.controller.ledger import Ledger
from belfry.controller.lookups import Lookups
from belfry.controller.spending import Spending
from belfry.controller.warnings import Warnings
from belfry.controller.world import World
from belfry.core.admission import GROUP_BUSY, PROJECT_FULL, Fire, Refusal
from belfry.core.inbound import curator_among, event_of
from belfry.core.needs import Need, needs
from belfry.core.plans import Facts
from belfry.core.pods import Install
from belfry.core.problems import NotReady
from belfry.core.records import budget_day
from belfry.core.resources import Key, Project, Trigger
from belfry.model.inbound import Queued
from belfry.model.status import TriggerStatus


class Gatherer:
    def __init__(
        self, client: Client, world: World, wake: Callable[[Key], None], install: Install, now: datetime
    ) -> None:
        self.lookups, self.warnings, self.spending = Lookups(client, wake), Warnings(client, wake), Spending()
        self._world, self._wake, self._install, self._running_since = world, wake, install, now
        self._projects, self._groups, self._warm = Ledger(), Ledger(), Ledger()
        self._refusals: dict[Key, Refusal] = {}

    def facts(
        self,
        trigger: Trigger,
        status: TriggerStatus,
        inbox: Mapping[str, Queued] | None,
        cron_job_refusal: str | None,
        now: datetime,
    ) -> Facts:
        """Raises Unknown."""
        key, project = trigger.key, self._world.project_of(trigger)
        self.lookups.release(key)
        just_applied = status.observed_generation != trigger.generation
        unmet = [self._unmet(key, need, just_applied=just_applied) for need in needs(trigger, project)]
        project_pool, group_pool = _pools(trigger, project)
        curator = (
            curator_among(self._world.hooks_of(key[0], trigger.project)) if event_of(trigger) == "afterTurn" else None
        )
        day = budget_day(project, now)
        return Facts(
            status=status,
            project=project,
            running_since=self._running_since,
            missing=next(filter(None, unmet), None),
            jobs=self._world.jobs_of(trigger),
            held=self._world.held_jobs_of(trigger),
            warm_load=self._warm.load(project_pool, key),
            pods=self._world.pods_of(trigger),
            load=self._projects.load(project_pool, key),
            group_load=self._groups.load(group_pool, key),
            refusal=self._refusals.get(key),
            cron_job_refusal=cron_job_refusal,
            watcher_trouble=self._world.watcher_troubles.get(key[0], {}).get(key[1]),
            requests=tuple(self._world.requests.pop(key, ())),
            inbox=inbox or {},
            inbox_known=inbox is not None,
            curator=curator.owner.name if curator else None,
            spent_usd=self.spending.spent(*project_pool, day),
            own_spent_usd=self.spending.spent_by(key[0], trigger.project, trigger.owner.uid, day),
            warnings=self.warnings.within(key[0]),
            reachable=self._install.operator_url is not None,
            start_timeout=self._install.start_timeout,
        )

    def book(self, trigger: Trigger, status: TriggerStatus, coming: Sequence[float] = ()) -> None:
        """`coming` has the caps of runs that are not in status yet."""
        project_pool, group_pool = _pools(trigger, self._world.project_of(trigger))
        caps = [*(run.max_cost_usd for run in status.active or []), *coming]
        runs, reason = len(caps), status.waiting.reason if status.waiting and not coming else None
        woken = self._projects.enter(project_pool, trigger.key, runs, sum(caps), waits=reason == PROJECT_FULL)
        namespace, spent = trigger.owner.namespace, status.spent
        if spent and self.spending.note(namespace, spent.project, trigger.owner.uid, spent.day, spent.usd):
            self._world.touch_cron_jobs(namespace)  # a spent budget suspends them
        woken += self._groups.enter(group_pool, trigger.key, runs, waits=reason == GROUP_BUSY)
        for key in woken:
            self._wake(key)

    def book_held(self, trigger: Trigger, project: Project | None, held: int) -> None:
        self._warm.enter(_pools(trigger, project)[0], trigger.key, held, waits=False)

    def note_launch(self, key: Key, fire: Fire, error: ApiError | None, now: datetime) -> None:
        before = self._refusals.pop(key, None)
        if error:
            attempts = before.attempts + 1 if before else 1
            retry_at = now + timedelta(seconds=error.pause(attempts))
            self._refusals[key] = Refusal(f"The Job could not be created: {error}.", retry_at, attempts, fire.held)

    def forget(self, key: Key) -> None:
        self.lookups.release(key)
        self.warnings.set_asking(key, False)
        self._refusals.pop(key, None)
        self._world.requests.pop(key, None)
        self._warm.close(key)
        for waiter in self._projects.close(key) + self._groups.close(key):
            self._wake(waiter)

    def _unmet(self, user: Key, need: Need, *, just_applied: bool) -> NotReady | None:
        if need.kind == "ConfigMap" and (watched := self._world.config_maps.get((user[0], need.name))):
            return need.unmet_by(watched.found)
        return self.lookups.missing(user, need, just_applied=just_applied)


def _pools(trigger: Trigger, project: Project | None) -> tuple[Key, tuple[str, ...] | None]:
    pool = trigger.owner.namespace, project.name if project else ""
    group = None if isinstance(trigger.spec, list) else trigger.spec.concurrency.group
    return pool, (*pool, group) if group else None
