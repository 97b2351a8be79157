"""The gateway's end of its connection to the container that brings a held run's checkout up to date."""

import asyncio
from contextlib import suppress

from aiohttp import WSMsgType, web

from belfry.model import names
from belfry.model.run import Report
from belfry.runner.reports import Ending, failed


class RefreshLink:
    def __init__(self, verdict: Ending) -> None:
        self._verdict = verdict
        self._socket: web.WebSocketResponse | None = None
        self._connected, self._over = asyncio.Event(), asyncio.Event()

    async def accept(self, request: web.Request) -> web.StreamResponse:
        """Only the first caller, which comes before any tool has run."""
        socket = web.WebSocketResponse(compress=False, timeout=1)
        if self._socket is not None or not socket.can_prepare(request).ok:
            raise web.HTTPForbidden
        self._socket = socket
        report = failed("CheckoutFailed", f"the container {names.REFRESH_CONTAINER} ended early; see its log")
        try:
            await socket.prepare(request)
            self._connected.set()
            async for frame in socket:  # until the container has gone
                if frame.type is WSMsgType.TEXT:
                    report = Report.model_validate_json(frame.data)
        finally:
            if report.outcome != "Succeeded":
                self._verdict.end(report)
            self._over.set()
        return socket

    async def refresh(self, patience: float) -> None:
        """Ends with the checkout up to date, or with a verdict."""
        try:
            await asyncio.wait_for(self._connected.wait(), patience)
        except TimeoutError:
            self._verdict.end(failed("CheckoutFailed", f"the container {names.REFRESH_CONTAINER} did not start"))
            return
        assert self._socket is not None
        with suppress(ConnectionError):  # accept notices it too
            await self._socket.send_str("released")
        await self._over.wait()
