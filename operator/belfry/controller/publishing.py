"""Tells the cluster what was decided: status, Events, and the deletion of Jobs that are done with."""

import asyncio
import logging
from datetime import datetime
from functools import partial
from uuid import uuid4

from belfry.cluster.client import EVENTS, JOBS, JSON_PATCH, TRIGGERS, ApiError, Client
from belfry.controller.chores import Chores
from belfry.controller.world import World
from belfry.core.jobs import Owner, instant
from belfry.core.plans import Notice
from belfry.core.resources import Trigger
from belfry.model.status import TriggerStatus

MOST_EVENTS_WAITING = 20_000
MAX_EVENT_CHARACTERS = 1000
log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, client: Client, world: World, calm: asyncio.Event) -> None:
        self._client, self._world = client, world
        self._unwritten: dict[str, TriggerStatus] = {}
        self._statuses = Chores("write the status", 8, calm)
        self._events = Chores("post an Event", 2, calm, most=MOST_EVENTS_WAITING)
        self._deletions = Chores("delete a Job", 2, calm)

    async def run(self) -> None:
        await asyncio.gather(self._statuses.run(), self._events.run(), self._deletions.run())

    @property
    def backlog(self) -> int:
        return len(self._statuses) + len(self._events)

    def status_of(self, trigger: Trigger) -> TriggerStatus:
        return self._unwritten.get(trigger.owner.uid, trigger.status)

    def set_status(self, trigger: Trigger, status: TriggerStatus) -> None:
        if status != self.status_of(trigger):
            self._unwritten[trigger.owner.uid] = status
            self._statuses.add(trigger.owner, partial(self._write_status, trigger.owner))

    def announce(self, owner: Owner, notice: Notice, now: datetime) -> None:
        name = f"{owner.name[:200].rstrip('.-')}.{uuid4().hex[:16]}"
        self._events.add(name, partial(self._post_event, owner, name, notice, now))

    def prune(self, namespace: str, job: str) -> None:
        self._deletions.add((namespace, job), partial(self._delete_job, namespace, job))

    async def _write_status(self, owner: Owner) -> None:
        status = self._unwritten.get(owner.uid)
        if status is None:
            return
        patch = [
            {"op": "test", "path": "/metadata/uid", "value": owner.uid},
            {"op": "add", "path": "/status", "value": status.wire()},
        ]
        path = TRIGGERS.path(owner.namespace, f"{owner.name}/status")
        try:
            self._world.triggers.note(await self._client.request("PATCH", path, patch, JSON_PATCH))
        except ApiError as error:
            if error.transient:
                raise
            await self._world.triggers.refresh(owner.namespace, owner.name)
            current = self._world.triggers.get((owner.namespace, owner.name))
            if current and current.owner == owner:
                raise
        if self._unwritten[owner.uid] is status:
            del self._unwritten[owner.uid]

    async def _post_event(self, owner: Owner, name: str, notice: Notice, now: datetime) -> None:
        log.info("%s/%s %s: %r", owner.namespace, owner.name, notice.reason, notice.message)
        event = {
            "metadata": {"name": name},
            "involvedObject": owner.reference() | {"namespace": owner.namespace},
            "type": "Warning" if notice.warning else "Normal",
            "reason": notice.reason,
            "message": notice.message[:MAX_EVENT_CHARACTERS],
            "source": {"component": "belfry"},
            "firstTimestamp": instant(now),
            "lastTimestamp": instant(now),
            "count": 1,
        }
        await self._client.request("POST", EVENTS.path(owner.namespace), event)

    async def _delete_job(self, namespace: str, name: str) -> None:
        if self._world.jobs.get((namespace, name)) is None:
            return
        try:
            await self._client.request("DELETE", JOBS.path(namespace, name), {"propagationPolicy": "Background"})
        except ApiError as error:
            if error.status != 404:
                raise
            await self._world.jobs.refresh(namespace, name)
