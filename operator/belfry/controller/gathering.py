"""Collects the facts for a decision, from memory alone, and keeps the books that later decisions read."""

from collections.abc import Callable
from datetime import datetime, timedelta

from belfry.cluster.client import ApiError
from belfry.controller.ledger import Ledger
from belfry.controller.lookups import Lookups
from belfry.controller.world import World
from belfry.core.admission import GROUP_BUSY, PROJECT_FULL, Refusal
from belfry.core.needs import Need, needs
from belfry.core.plans import Facts
from belfry.core.problems import NotReady
from belfry.core.resources import Key, Project, Trigger
from belfry.model.status import TriggerStatus, Waiting


class Gatherer:
    def __init__(self, world: World, lookups: Lookups, wake: Callable[[Key], None], running_since: datetime) -> None:
        self._world, self._lookups, self._wake, self._running_since = world, lookups, wake, running_since
        self._projects, self._groups = Ledger(), Ledger()
        self._refusals: dict[Key, Refusal] = {}

    def facts(self, trigger: Trigger, status: TriggerStatus, cron_job_refusal: str | None) -> Facts:
        """Raises Unknown."""
        key, project = trigger.key, self._world.project_of(trigger)
        self._lookups.release(key)
        just_applied = status.observed_generation != trigger.generation
        unmet = [self._unmet(key, need, just_applied=just_applied) for need in needs(trigger, project)]
        project_pool, group_pool = _pools(trigger, project)
        return Facts(
            status=status,
            project=project,
            running_since=self._running_since,
            missing=next(filter(None, unmet), None),
            jobs=self._world.jobs_of(trigger),
            pods=self._world.pods_of(trigger),
            load=self._projects.load(project_pool, key),
            group_load=self._groups.load(group_pool, key),
            refusal=self._refusals.get(key),
            cron_job_refusal=cron_job_refusal,
            requests=tuple(self._world.requests.pop(key, ())),
        )

    def book(self, trigger: Trigger, runs: int, waiting: Waiting | None) -> None:
        project_pool, group_pool = _pools(trigger, self._world.project_of(trigger))
        reason = waiting and waiting.reason
        woken = self._projects.enter(project_pool, trigger.key, runs, waits=reason == PROJECT_FULL)
        woken += self._groups.enter(group_pool, trigger.key, runs, waits=reason == GROUP_BUSY)
        for key in woken:
            self._wake(key)

    def note_launch(self, key: Key, error: ApiError | None, now: datetime) -> None:
        before = self._refusals.pop(key, None)
        if error:
            attempts = before.attempts + 1 if before else 1
            retry_at = now + timedelta(seconds=error.pause(attempts))
            self._refusals[key] = Refusal(f"The Job could not be created: {error}.", retry_at, attempts)

    def forget(self, key: Key) -> None:
        self._lookups.release(key)
        self._refusals.pop(key, None)
        self._world.requests.pop(key, None)
        for waiter in self._projects.close(key) + self._groups.close(key):
            self._wake(waiter)

    def _unmet(self, user: Key, need: Need, *, just_applied: bool) -> NotReady | None:
        if need.kind == "ConfigMap" and (watched := self._world.config_maps.get((user[0], need.name))):
            return need.unmet_by(watched.found)
        return self._lookups.missing(user, need, just_applied=just_applied)


def _pools(trigger: Trigger, project: Project | None) -> tuple[tuple[str, ...], tuple[str, ...] | None]:
    pool = trigger.owner.namespace, project.name if project else ""
    group = None if isinstance(trigger.spec, list) else trigger.spec.concurrency.group
    return pool, (*pool, group) if group else None
