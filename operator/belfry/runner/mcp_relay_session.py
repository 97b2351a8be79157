"""The relay's one session with an MCP server, in which only granted tools exist."""

import asyncio
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from typing import Protocol

from belfry import __version__
from belfry.core.tools import is_granted
from belfry.model.base import Json
from belfry.runner.mcp_relay_messages import INTERNAL_ERROR, INVALID_PARAMS, PROTOCOL_VERSIONS, Refusal, ServerFault

HANDSHAKE_SECONDS = 60
MOST_PAGES = 100
_REWRITTEN_BY_THE_RUNTIME = re.compile(r"[^a-zA-Z0-9_-]")


class SessionExpired(ServerFault):
    """The server has forgotten the session, and did not act on the message."""


class Transport(Protocol):
    async def open(self) -> None: ...

    async def close(self) -> None: ...

    async def send(self, message: Json) -> Json:
        """The answer, which is empty for a notification. Raises ServerFault."""


class Session:
    def __init__(self, name: str, transport: Transport, grant: Collection[str]) -> None:
        self.name, self.transport, self._grant = name, transport, grant
        self._ids = count(1)
        self._greeting: Json | None = None
        self._greeting_lock = asyncio.Lock()
        self._callable: set[str] = set()

    async def greeting(self) -> Json:
        """The server's answer to `initialize`."""
        try:
            async with asyncio.timeout(HANDSHAKE_SECONDS), self._greeting_lock:
                if self._greeting is None:
                    self._greeting = await self._shake_hands()
                return self._greeting
        except TimeoutError:
            raise ServerFault(f"did not answer within {HANDSHAKE_SECONDS} s") from None

    async def tools(self) -> list[Json]:
        granted: dict[str, Json] = {}
        for tool in await self._all_tools():
            name = self._runtime_name(tool["name"])
            # a.b and a_b have one name in a grant, which must not stand for both. The literal one wins.
            if is_granted(name, self._grant) and (name not in granted or name.endswith(tool["name"])):
                granted[name] = tool
        self._callable = {tool["name"] for tool in granted.values()}
        return list(granted.values())

    async def call(self, tool: str, arguments: Json) -> Json:
        if tool not in self._callable and is_granted(self._runtime_name(tool), self._grant):
            await self.tools()
        if tool not in self._callable:
            raise Refusal(INVALID_PARAMS, f'this run is granted no such tool of the MCP server "{self.name}"')
        return await self._ask("tools/call", {"name": tool, "arguments": arguments})

    def _runtime_name(self, tool: str) -> str:
        return f"mcp__{self.name}__{_REWRITTEN_BY_THE_RUNTIME.sub('_', tool)}"

    async def _all_tools(self) -> list[Json]:
        tools: list[Json] = []
        position: Json = {}
        for _ in range(MOST_PAGES):
            page = await self._ask("tools/list", position)
            if not isinstance(page.get("tools"), list):
                raise ServerFault("answered tools/list with no list of tools")
            tools += [tool for tool in page["tools"] if isinstance(tool, dict) and isinstance(tool.get("name"), str)]
            if not page.get("nextCursor"):
                return tools
            position = {"cursor": page["nextCursor"]}
        raise ServerFault(f"lists more than {MOST_PAGES} pages of tools")

    async def _shake_hands(self) -> Json:
        client = {"name": "belfry", "version": __version__}
        offer = {"protocolVersion": PROTOCOL_VERSIONS[0], "capabilities": {}, "clientInfo": client}
        try:
            greeting = await self._request("initialize", offer)
        except Refusal as refusal:
            raise ServerFault(f"refused to start a session: {refusal}") from None
        if greeting.get("protocolVersion") not in PROTOCOL_VERSIONS:
            raise ServerFault(f"speaks none of the protocol versions {', '.join(PROTOCOL_VERSIONS)}")
        await self.transport.send({"method": "notifications/initialized"})
        return greeting

    async def _ask(self, method: str, params: Json) -> Json:
        greeting = await self.greeting()
        try:
            return await self._request(method, params)
        except SessionExpired:
            if self._greeting is greeting:
                self._greeting = None
            await self.greeting()
            return await self._request(method, params)

    async def _request(self, method: str, params: Json) -> Json:
        number = next(self._ids)
        try:
            answer = await self.transport.send({"id": number, "method": method, "params": params})
        except asyncio.CancelledError:
            if method == "tools/call":
                await self._call_off(number)
            raise
        match answer:
            case {"result": dict(result)}:
                return result
            case {"error": {"code": int(code), "message": str(message)}}:
                raise Refusal(code, message)
        raise Refusal(INTERNAL_ERROR, f'the MCP server "{self.name}" answered with neither a result nor an error')

    async def _call_off(self, number: int) -> None:
        with suppress(ServerFault, TimeoutError):
            async with asyncio.timeout(1):
                await self.transport.send({"method": "notifications/cancelled", "params": {"requestId": number}})
