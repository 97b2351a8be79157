"""Reads and writes one Trigger. A write holds only if the object is still the one that was read and checked."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from belfry.cluster.client import JSON_PATCH, TRIGGERS, ApiError, Client
from belfry.controller.world import World
from belfry.core.resources import Key, Trigger
from belfry.model.base import Json
from belfry.service.errors import Conflict, Forbidden, Invalid

T = TypeVar("T")
ATTEMPTS = 10
REFUSALS: dict[int, type[Exception]] = {400: Invalid, 403: Forbidden, 413: Invalid, 422: Invalid}


class Overtaken(Exception):
    """Another write came between the read and this one."""


async def until_it_holds(attempt: Callable[[], Awaitable[T]]) -> T:
    for failures in range(ATTEMPTS):
        try:
            return await attempt()
        except Overtaken:
            await asyncio.sleep(random.uniform(0, 0.02 * failures))
    raise Conflict("The trigger keeps being changed by others; try again")


class TriggerObjects:
    def __init__(self, client: Client, world: World) -> None:
        self._client, self._mirror = client, world.triggers

    async def read(self, key: Key) -> Json | None:
        """By a listing, since the operator may list triggers and not get them."""
        found = [
            body
            async for page in self._client.pages(TRIGGERS, key[0], f"metadata.name={key[1]}")
            for body in page["items"]
        ]
        for body in found:
            self._mirror.note(body)
        return found[0] if found else None

    async def create(self, body: Json) -> Trigger:
        return self._noted(await self._write("POST", TRIGGERS.path(body["metadata"]["namespace"]), body))

    async def change(self, before: Json, *, annotations: Json, spec: Json | None = None) -> Trigger:
        """An annotation that is None is removed."""
        metadata = before["metadata"]
        merged = {key: value for key, value in (metadata.get("annotations", {}) | annotations).items() if value}
        fields = {"/metadata/resourceVersion": metadata["resourceVersion"], "/metadata/annotations": merged}
        fields |= {} if spec is None else {"/spec": spec}
        patch = [{"op": "add", "path": path, "value": value} for path, value in fields.items()]
        path = TRIGGERS.path(metadata["namespace"], metadata["name"])
        return self._noted(await self._write("PATCH", path, patch, JSON_PATCH))

    async def delete(self, before: Json) -> None:
        metadata = before["metadata"]
        unchanged = {field: metadata[field] for field in ("uid", "resourceVersion")}
        options = {"propagationPolicy": "Background", "preconditions": unchanged}
        await self._write("DELETE", TRIGGERS.path(metadata["namespace"], metadata["name"]), options)
        await self._mirror.refresh(metadata["namespace"], metadata["name"])

    def _noted(self, body: Json) -> Trigger:
        self._mirror.note(body)
        return Trigger.read(body)

    async def _write(self, method: str, path: str, body: object, content_type: str = "application/json") -> Json:
        try:
            return await self._client.request(method, path, body, content_type)
        except ApiError as error:
            if error.status == 409 or (error.status == 404 and method != "POST"):
                raise Overtaken from error
            if error.status == 404 or error.status in REFUSALS:
                raise REFUSALS.get(error.status, Invalid)(str(error)) from error
            raise
