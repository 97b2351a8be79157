"""Creates the Jobs of admitted fires, as fast as the API server takes them."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from time import monotonic

from belfry.cluster.client import JOBS, MERGE_PATCH, METADATA, ApiError, Client
from belfry.controller.rereading import Rereader
from belfry.controller.world import World
from belfry.core.admission import Fire
from belfry.core.checks import Checked
from belfry.core.jobs import job_manifest
from belfry.core.pods import Install
from belfry.core.resources import Key, Project, Trigger
from belfry.model import names
from belfry.store.store import Store, StoreDown

# More than this only makes the first Job later. Each project has its own share, so that none waits for another.
CREATES_PER_PROJECT = 16
REQUESTS_AT_ONCE = 48
STORE_ANSWERS_WITHIN_SECONDS = 3
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Launch:
    trigger: Trigger
    project: Project | None
    fire: Fire
    checked: Checked
    admitted: float = field(default_factory=monotonic)


@dataclass(slots=True)
class _Lane:
    waiting: deque[Launch] = field(default_factory=deque)
    workers: int = 0
    ended: list[tuple[Key, Fire, ApiError | None]] = field(default_factory=list)


class Launcher:
    def __init__(
        self,
        client: Client,
        world: World,
        store: Store,
        install: Install,
        done: Callable[[Key, Fire, ApiError | None], None],
    ) -> None:
        self.in_flight: set[Key] = set()
        self.idle = asyncio.Event()
        self.idle.set()
        self._client, self._world, self._install, self._done = client, world, install, done
        self._store = store
        self._rereader = Rereader(world)
        self._requests = asyncio.Semaphore(REQUESTS_AT_ONCE)
        self._lanes: dict[Key, _Lane] = {}
        self._tasks = asyncio.TaskGroup()

    async def run(self) -> None:
        async with self._tasks:
            await asyncio.Future()

    def prepare(self, due: Collection[Key]) -> None:
        """Called a moment before these triggers are due."""
        self._tasks.create_task(self._client.open_connections(min(len(due), CREATES_PER_PROJECT) + 1))
        self._rereader.list_ahead(due)

    def add(self, launch: Launch) -> None:
        self.in_flight.add(launch.trigger.key)
        self.idle.clear()
        project = launch.trigger.owner.namespace, launch.project.name if launch.project else ""
        lane = self._lanes.setdefault(project, _Lane())
        lane.waiting.append(launch)
        if lane.workers < CREATES_PER_PROJECT:
            lane.workers += 1
            self._tasks.create_task(self._work(project, lane))

    async def _work(self, project: Key, lane: _Lane) -> None:
        while lane.waiting:
            launch = lane.waiting.popleft()
            error = await self._launch(launch, len(lane.waiting))
            lane.ended.append((launch.trigger.key, launch.fire, error))
            # What follows a create is put off for as long as other creates wait.
            if error or not lane.waiting:
                self._report(lane)
            if error and lane.waiting:
                await asyncio.sleep(error.retry_after)
        lane.workers -= 1
        if not lane.workers:
            del self._lanes[project]

    async def _launch(self, launch: Launch, others_waiting: int) -> ApiError | None:
        try:
            await self._check_store(launch)
            async with self._requests:
                await self._rereader.reread(launch.trigger.key, launch.admitted, others_waiting)
                await self._create(launch)
        except ApiError as error:
            log.warning("Cannot create the Job %s/%s: %s", launch.trigger.owner.namespace, launch.fire.job, error)
            return error
        except Exception as error:
            log.exception("Cannot launch %s/%s; the other triggers go on", *launch.trigger.key)
            return ApiError(400, repr(error))
        return None

    async def _check_store(self, launch: Launch) -> None:
        """A run that cannot get its payload or its session would only fail, and a run is never retried."""
        if launch.fire.queued or (launch.checked.spec.run.session == "resume" and not launch.fire.held):
            try:
                await asyncio.wait_for(self._store.has_fire(*launch.trigger.key, ""), STORE_ANSWERS_WITHIN_SECONDS)
            except (StoreDown, TimeoutError):
                raise ApiError(503, "its run needs the database, which is down") from None

    async def _create(self, launch: Launch) -> None:
        world, owner, checked, fire = self._world, launch.trigger.owner, launch.checked, launch.fire
        current = world.triggers.get(launch.trigger.key)
        if current is None or current.intent != launch.trigger.intent or world.project_of(current) != launch.project:
            return  # The decision is made again, from what is true now.
        if fire.releases:
            await self._release((owner.namespace, fire.job))
            return
        template = checked.job_template(owner, self._install, fire.queued, fire.due if fire.held else None)
        manifest = job_manifest(template, owner, fire.job, fire.annotations)
        try:
            # Of the answer only the metadata is news, and the rest costs the server time to write.
            created = await self._client.request(
                "POST", f"{JOBS.path(owner.namespace)}?fieldValidation=Ignore", manifest, accept=METADATA
            )
            world.jobs.note(manifest | {"metadata": created["metadata"]})
        except ApiError as error:
            if error.status != 409:
                raise
            # An earlier attempt got through. A Job of this name that is not ours leaves the error standing.
            await world.jobs.refresh(owner.namespace, fire.job)
            job = world.jobs.get((owner.namespace, fire.job))
            if job is None or (job.slot, job.request, job.cause) != (fire.slot, fire.request, fire.cause):
                raise

    async def _release(self, job: Key) -> None:
        """Written to the Job before its pod hears of it, so that a crash cannot leave a run that looks held."""
        patch = {"metadata": {"annotations": {names.HELD: None}}}
        try:
            self._world.jobs.note(await self._client.request("PATCH", JOBS.path(*job), patch, MERGE_PATCH))
        except ApiError as error:
            if error.status != 404:
                raise
            await self._world.jobs.refresh(*job)

    def _report(self, lane: _Lane) -> None:
        for key, fire, error in lane.ended:
            self.in_flight.remove(key)
            self._done(key, fire, error)
        lane.ended.clear()
        if not self.in_flight:
            self.idle.set()
