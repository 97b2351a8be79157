"""The gateway's end of the lifeline. It is taken before any tool runs, so no tool can speak for the agent."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from aiohttp import WSMsgType, web

from belfry.model.base import Json
from belfry.model.history import MAX_REQUEST_BYTES, RunResult
from belfry.model.run import Report
from belfry.runner.gateway.settings import Settings
from belfry.runner.messages import FromAgent, FromGateway
from belfry.runner.redaction import Redactor
from belfry.runner.reports import Ending, failed, stalled, timed_out


class AgentLink:
    def __init__(self, settings: Settings, redactor: Redactor, keep: Callable[[Json], None], verdict: Ending) -> None:
        self._settings, self._redactor, self._keep, self._verdict = settings, redactor, keep, verdict
        self._socket: web.WebSocketResponse | None = None
        self._connected, self._dismissed = asyncio.Event(), asyncio.Event()
        self.result = RunResult(prompt=redactor.text(settings.turn.prompt))
        self.report: Report | None = None

    async def accept(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(max_msg_size=2 * MAX_REQUEST_BYTES, compress=False, timeout=1)
        if self._socket is not None or not socket.can_prepare(request).ok:
            raise web.HTTPForbidden
        self._socket = socket
        await socket.prepare(request)
        self._connected.set()
        await self._dismissed.wait()
        return socket

    async def arrival(self) -> None:
        await self._connected.wait()

    async def listen(self) -> None:
        """Ends when the agent has said goodbye, is gone or is frozen."""
        turn, patience = self._settings.turn, self._settings.patience
        try:
            await asyncio.wait_for(self.arrival(), patience.agent_start)
        except TimeoutError:
            self._verdict.end(failed("StartFailed", f"the agent did not start within {patience.agent_start:g}s"))
            return
        try:
            while self._socket is not None and not self.report:
                frame = await self._socket.receive(turn.idle_timeout_seconds + patience.margin)
                if frame.type is not WSMsgType.TEXT:
                    return  # with no verdict: the container's own status says better what became of it
                self._take(FromAgent.model_validate_json(frame.data))
        except TimeoutError:
            self._verdict.end(stalled(turn))

    async def start(self, message: FromGateway) -> None:
        """Lets the turn begin, and ends it if the agent fails to keep its time limit."""
        await self.tell(message)
        await asyncio.sleep(self._settings.turn.timeout_seconds + self._settings.patience.margin)
        self._verdict.end(timed_out(self._settings.turn))

    async def tell(self, message: FromGateway) -> None:
        await self.arrival()
        if self._socket is not None:
            with suppress(ConnectionError):  # listen notices it too
                await self._socket.send_str(message.model_dump_json())

    def dismiss(self) -> None:
        self._dismissed.set()

    def _take(self, message: FromAgent) -> None:
        if message.entry is not None:
            self._keep(self._redactor.json(message.entry))
        if message.result:
            self.result = RunResult.model_validate(self._redactor.json(message.result.model_dump()))
        if message.goodbye:
            self.report = Report.model_validate(self._redactor.json(message.goodbye.model_dump()))
