"""Creates the Jobs of admitted fires, as fast as the API server takes them."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from belfry.cluster.client import JOBS, ApiError, Client
from belfry.controller.world import World
from belfry.core.admission import Fire
from belfry.core.checks import Checked
from belfry.core.jobs import job_manifest
from belfry.core.pods import Install
from belfry.core.resources import Key, Project, Trigger

# More than this only makes the first Job later. Each namespace has its own share, so that none waits for another.
CREATES_PER_NAMESPACE = 16
REQUESTS_AT_ONCE = 48
# Listing one Trigger by name costs about as much as this many in a listing of all.
LISTING_BREAK_EVEN = 8
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Launch:
    trigger: Trigger
    project: Project | None
    fire: Fire
    checked: Checked


class Launcher:
    def __init__(
        self, client: Client, world: World, install: Install, done: Callable[[Key, ApiError | None], None]
    ) -> None:
        self.in_flight: set[Key] = set()
        self.idle = asyncio.Event()
        self.idle.set()
        self._client, self._world, self._install, self._done = client, world, install, done
        self._requests = asyncio.Semaphore(REQUESTS_AT_ONCE)
        self._batches: dict[str, list[Launch]] = {}
        self._added = asyncio.Event()

    def add(self, launch: Launch) -> None:
        self.in_flight.add(launch.trigger.key)
        self.idle.clear()
        self._batches.setdefault(launch.trigger.owner.namespace, []).append(launch)
        self._added.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while await self._added.wait():
                self._added.clear()
                batches, self._batches = self._batches, {}
                for namespace, batch in sorted(batches.items(), key=lambda item: len(item[1])):
                    tasks.create_task(self._launch_all(namespace, batch))

    async def _launch_all(self, namespace: str, batch: list[Launch]) -> None:
        """A watch can be broken without a sign, so what is about to fire is read again first."""
        listed = len(batch) > 1 and len(batch) * LISTING_BREAK_EVEN >= self._world.triggers.size(namespace)
        first = None if listed else batch[0].trigger.owner.name
        try:
            async with self._requests:
                await asyncio.gather(
                    self._world.triggers.refresh(namespace, first), self._world.projects.refresh(namespace)
                )
        except ApiError as error:
            for launch in batch:
                self._finish(launch, error)
            return

        async def work(launches: Iterator[Launch]) -> None:
            for launch in launches:
                try:
                    async with self._requests:
                        if not listed and launch is not batch[0]:
                            await self._world.triggers.refresh(*launch.trigger.key)
                        await self._create(launch)
                except ApiError as error:
                    self._finish(launch, error)
                    await asyncio.sleep(error.retry_after)
                else:
                    self._finish(launch, None)

        shared = iter(batch)
        await asyncio.gather(*(work(shared) for _ in batch[:CREATES_PER_NAMESPACE]))

    async def _create(self, launch: Launch) -> None:
        world, owner, checked, fire = self._world, launch.trigger.owner, launch.checked, launch.fire
        current = world.triggers.get(launch.trigger.key)
        if current is None or current.intent != launch.trigger.intent or world.project_of(current) != launch.project:
            return  # The decision is made again, from what is true now.
        manifest = job_manifest(
            checked.job_template(owner, self._install, fire.queued), owner, fire.job, fire.annotations
        )
        try:
            world.jobs.note(await self._client.request("POST", JOBS.path(owner.namespace), manifest))
        except ApiError as error:
            if error.status != 409:
                raise
            # An earlier attempt got through. A Job of this name that is not ours leaves the error standing.
            await world.jobs.refresh(owner.namespace, fire.job)
            job = world.jobs_of(current).get(fire.job)
            if job is None or (job.slot, job.request, job.cause) != (fire.slot, fire.request, fire.cause):
                raise

    def _finish(self, launch: Launch, error: ApiError | None) -> None:
        if error:
            log.warning("Cannot create the Job %s/%s: %s", launch.trigger.owner.namespace, launch.fire.job, error)
        self.in_flight.remove(launch.trigger.key)
        if not self.in_flight:
            self.idle.set()
        self._done(launch.trigger.key, error)
