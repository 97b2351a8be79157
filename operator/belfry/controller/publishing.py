"""Writes status. Until a write has gone through, decisions are made from the status that it carries."""

import asyncio
from functools import partial

from belfry.cluster.client import JSON_PATCH, TRIGGERS, ApiError, Client
from belfry.controller.chores import Chores
from belfry.controller.world import World
from belfry.core.jobs import Owner
from belfry.core.resources import Trigger
from belfry.model.status import TriggerStatus


class Publisher:
    def __init__(self, client: Client, world: World, calm: asyncio.Event) -> None:
        self._client, self._world = client, world
        self._unwritten: dict[str, TriggerStatus] = {}
        self.chores = Chores("write the status", 8, calm)

    def status_of(self, trigger: Trigger) -> TriggerStatus:
        return self._unwritten.get(trigger.owner.uid, trigger.status)

    def set_status(self, trigger: Trigger, status: TriggerStatus) -> None:
        if status != self.status_of(trigger):
            self._unwritten[trigger.owner.uid] = status
            self.chores.add(trigger.owner, partial(self._write, trigger.owner))

    async def _write(self, owner: Owner) -> None:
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
