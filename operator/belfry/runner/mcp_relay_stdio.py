"""Speaks to a stdio MCP server, through the bridge in its container.

The gateway listens and the bridge connects at once, so the end of the connection tells the bridge to exit.
"""

import asyncio
from contextlib import suppress
from pathlib import Path

from belfry.model.base import Json
from belfry.runner.mcp_relay_messages import (
    MAX_ANSWER_BYTES,
    SERVER_ENDED,
    TOO_LARGE,
    ServerFault,
    answer_to_server,
    decoded,
    encoded,
)


class StdioTransport:
    def __init__(self, socket: Path) -> None:
        self._socket = socket
        self._bridge: asyncio.StreamWriter | None = None
        self._connected = asyncio.Event()
        self._waiting: dict[int, asyncio.Future[Json | None]] = {}
        self._fault: str | None = None

    async def open(self) -> None:
        self._listener = await asyncio.start_unix_server(self._serve, self._socket, limit=MAX_ANSWER_BYTES)

    async def close(self) -> None:
        self._listener.close()
        if self._bridge:
            self._bridge.transport.abort()

    async def send(self, message: Json) -> Json:
        await self._connected.wait()
        if self._fault:
            raise ServerFault(self._fault)
        if "id" not in message:
            await self._write(message)
            return {}
        coming: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        self._waiting[message["id"]] = coming
        try:
            await self._write(message)
            answer = await coming
        finally:
            del self._waiting[message["id"]]
        if answer is None:
            raise ServerFault(self._fault)
        return answer

    async def _write(self, message: Json) -> None:
        assert self._bridge
        with suppress(ConnectionError):  # the reading side says why
            self._bridge.write(encoded(message) + b"\n")
            await self._bridge.drain()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._bridge:
            writer.close()
            return
        self._bridge = writer
        self._connected.set()
        self._fault = await self._read_answers(reader)
        writer.close()
        for coming in self._waiting.values():
            if not coming.done():
                coming.set_result(None)

    async def _read_answers(self, reader: asyncio.StreamReader) -> str:
        """Returns why no more will come."""
        try:
            async for line in reader:
                match decoded(line) or {}:
                    case {"method": method, "params": {"cause": str(cause)}} if method == SERVER_ENDED:
                        return cause
                    case {"method": _, "id": _} as request:
                        await self._write(answer_to_server(request))
                    case {"id": int(number)} as answer if number in self._waiting and not self._waiting[number].done():
                        self._waiting[number].set_result(answer)
        except ValueError:
            return TOO_LARGE
        except ConnectionError:
            pass
        return "is gone with its container, which may have run out of memory"
