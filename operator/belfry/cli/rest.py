"""The operator's REST API, for what needs the store. A user names a namespace, and the API a project in it."""

import json
from collections.abc import AsyncIterator
from urllib.parse import quote, urlencode

from belfry.cli.connection import Connection, Reply, Unreachable
from belfry.cli.failures import Failure
from belfry.core.resources import Key
from belfry.model.base import Json

PAGE_SIZE = 100
_MENDS = {401: "log in again", 403: "ask an administrator for that right", 503: "see `belfry doctor`"}


class Refused(Failure):
    def __init__(self, reply: Reply) -> None:
        try:
            self.cause = str(json.loads(reply.body)["error"])
        except (ValueError, KeyError, TypeError):
            self.cause = f"HTTP {reply.status} came in place of Belfry's answer"
        self.status = reply.status
        mend = "check -n and --project, or see `belfry doctor`" if self.status == 404 else _MENDS.get(self.status)
        super().__init__(f"{self.cause.rstrip('.')}; {mend}" if mend else self.cause)


class Rest:
    def __init__(self, connection: Connection, project: str | None = None, *, everywhere: bool = False) -> None:
        self.connection, self.everywhere, self._project = connection, everywhere, project

    async def projects(self) -> list[Key]:
        """Those that the command is about."""
        namespace = None if self.everywhere else self.connection.namespace
        if namespace and self._project:
            return [(namespace, self._project)]
        listed = await self._call("GET", "/api/projects", None, {"namespace": namespace})
        found = [(each["namespace"], each["slug"]) for each in listed["projects"]]
        if namespace and not found:
            return [(namespace, "default")]  # the implicit project keeps its history when its last trigger has gone
        return [key for key in found if self._project in (None, key[1])]

    async def get(self, project: Key, *route: str, **query: object) -> Json:
        return await self._call("GET", _path(project, route), None, query | {"namespace": project[0]})

    async def post(self, project: Key, *route: str, body: Json) -> Json:
        return await self._call("POST", _path(project, route), json.dumps(body).encode(), {"namespace": project[0]})

    async def items(self, project: Key, plural: str, most: int | None = None, **query: object) -> AsyncIterator[Json]:
        cursor, count = None, 0
        while count != most:
            limit = min(PAGE_SIZE, most - count) if most else PAGE_SIZE
            page = await self.get(project, plural, cursor=cursor, limit=limit, **query)
            for item in page[plural]:
                yield item
            count += len(page[plural])
            if not (cursor := page["cursor"]):
                return

    async def find(self, *route: str, **query: object) -> tuple[Key, Json] | None:
        """In whichever project has it."""
        for project in await self.projects():
            try:
                return project, await self.get(project, *route, **query)
            except Refused as refusal:
                if refusal.status != 404:
                    raise
        return None

    async def _call(self, method: str, path: str, body: bytes | None, query: dict[str, object]) -> Json:
        asked = urlencode({name: value for name, value in query.items() if value is not None}, errors="replace")
        reply = await self.connection.send(method, f"{path}?{asked}", {"Content-Type": "application/json"}, body)
        if reply.status >= 300:
            raise Refused(reply)
        try:
            answer: Json = json.loads(reply.body)
        except ValueError:
            raise Unreachable("what answered is not Belfry's API; check --server and BELFRY_SERVER") from None
        return answer


def _path(project: Key, route: tuple[str, ...]) -> str:
    return "/api/projects/" + "/".join(quote(part, safe="", errors="replace") for part in (project[1], *route))
