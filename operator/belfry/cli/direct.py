"""The operations on triggers with the user's own client, so that they need no operator."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from belfry.cli.connection import Connection
from belfry.cli.documents import show_document
from belfry.cli.habits import Format
from belfry.cluster.client import TRIGGERS, ApiError
from belfry.controller.world import World
from belfry.core.resources import Key, Trigger
from belfry.formats.object_names import object_name
from belfry.model import names
from belfry.model.base import Json
from belfry.service.access import Scope
from belfry.service.callers import Right
from belfry.service.errors import NotFound
from belfry.service.triggers import Triggers, TriggerView


@dataclass(frozen=True, slots=True)
class _Oneself:
    """Each request goes out with the user's own credentials, so Kubernetes decides then."""

    name: str = "you"
    depth: int = 0
    ceiling: None = None

    async def may(self, right: Right, namespace: str, project: str) -> bool:
        return True

    def covers(self, trigger: Trigger) -> bool:
        return True


class Direct:
    def __init__(self, connection: Connection) -> None:
        self.namespace, self._client = connection.namespace, connection.client
        self.world = World(self._client, ())
        self.triggers = Triggers(self._client, self.world)

    def scope(self, project: str, namespace: str | None = None) -> Scope:
        return Scope(_Oneself(), namespace or self.namespace, project)

    async def listed(self, *, everywhere: bool, project: str | None) -> list[TriggerView]:
        await self._refresh(None if everywhere else self.namespace)
        places = sorted({(each.owner.namespace, each.project) for each in self.world.triggers})
        scopes = [self.scope(slug, namespace) for namespace, slug in places if project in (None, slug)]
        views = [view for scope in scopes for view in await self.triggers.listed(scope)]
        return sorted(views, key=lambda view: view.trigger.key)

    async def find(self, name: str) -> TriggerView | None:
        """Also by what `-o name` prints. A name is unique in its namespace, so the project follows from it."""
        key = self.namespace, object_name(name.removeprefix(f"trigger.{names.GROUP}/"))
        await self._refresh(*key)
        trigger = self.world.triggers.get(key)
        return await self.triggers.get(self.scope(trigger.project), key[1]) if trigger else None

    async def get(self, name: str) -> tuple[Scope, TriggerView]:
        if (view := await self.find(name)) is None:
            raise NotFound(f"the namespace {self.namespace} has no trigger {name}")
        return self.scope(view.trigger.project), view

    async def show_objects(self, output: Format, views: list[TriggerView], *, as_list: bool) -> None:
        """As kubectl would print them."""
        keys = [view.trigger.key for view in views]
        bodies = {key: body async for key, body in self._bodies(keys)} if keys and output is not Format.NAME else {}
        items = [bodies[key] for key in keys if key in bodies]
        document = {"apiVersion": "v1", "kind": "List", "items": items} if as_list or len(items) != 1 else items[0]
        show_document(output, document, (f"trigger.{names.GROUP}/{name}" for _, name in keys))

    async def _bodies(self, keys: list[Key]) -> AsyncIterator[tuple[Key, Json]]:
        namespace = keys[0][0] if all(key[0] == keys[0][0] for key in keys) else None
        async for page in self._client.pages(TRIGGERS, namespace, "" if keys[1:] else f"metadata.name={keys[0][1]}"):
            for body in page["items"]:
                body["metadata"].pop("managedFields", None)
                yield (body["metadata"]["namespace"], body["metadata"]["name"]), body

    async def _refresh(self, namespace: str | None, name: str | None = None) -> None:
        await asyncio.gather(self.world.triggers.refresh(namespace, name), self._refresh_projects(namespace))

    async def _refresh_projects(self, namespace: str | None) -> None:
        """Who may not list them gets the defaults. The operator has the last word on the grant anyway."""
        try:
            await self.world.projects.refresh(namespace)
        except ApiError as error:
            if error.status != 403:
                raise
