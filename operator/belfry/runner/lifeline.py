"""The agent's end of its connection to the gateway. While it is open the run goes on."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import ClientConnectorError, ClientError, ClientSession, ClientWebSocketResponse, WSMsgType

from belfry.model.history import Claim
from belfry.model.run import Report
from belfry.runner.messages import LIFELINE_ROUTE, FromAgent, FromGateway
from belfry.runner.reports import failed

# The gateway's image may still have to be pulled.
CONNECT_SECONDS = 180
PULSE_SECONDS = 5
GOODBYE_SECONDS = 5


class Lifeline:
    def __init__(self, stop: Callable[[Report], None]) -> None:
        self._stop = stop
        self._outbox: asyncio.Queue[FromAgent] = asyncio.Queue()
        self._final: Report | None = None
        self._ended = asyncio.Event()
        self.may_prepare: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.claim: asyncio.Future[Claim] = asyncio.get_running_loop().create_future()

    def send(self, message: FromAgent) -> None:
        self._outbox.put_nowait(message)

    async def say_goodbye(self, report: Report) -> Report:
        """Gives the report as the gateway has completed it."""
        self.send(FromAgent(goodbye=report))
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ended.wait(), GOODBYE_SECONDS)
        return self._final or report

    @asynccontextmanager
    async def held(self, gateway_url: str) -> AsyncIterator[None]:
        holding = asyncio.create_task(self._hold(gateway_url))
        try:
            yield
        finally:
            holding.cancel()
            await asyncio.wait([holding])

    async def _hold(self, gateway_url: str) -> None:
        try:
            async with ClientSession() as http, await connect(http, gateway_url + LIFELINE_ROUTE) as socket:
                speaking = asyncio.create_task(self._speak(socket))
                try:
                    await self._listen(socket)
                finally:
                    speaking.cancel()
            self._stop(failed("GatewayLost", "the gateway ended before the turn did; see that container's log"))
        except (ClientError, TimeoutError) as error:
            self._stop(failed("GatewayLost", f"no connection to the gateway: {str(error) or 'it never listened'}"))
        finally:
            self._ended.set()

    async def _listen(self, socket: ClientWebSocketResponse) -> None:
        while not self._final and (frame := await socket.receive()).type is WSMsgType.TEXT:
            message = FromGateway.model_validate_json(frame.data)
            self._final = message.final
            if message.stop:
                self._stop(message.stop)
            if message.prepare:
                self.may_prepare.set_result(None)
            if message.start:
                self.claim.set_result(message.start)

    async def _speak(self, socket: ClientWebSocketResponse) -> None:
        with suppress(ConnectionError):  # _listen notices it too
            while True:
                message = FromAgent()
                with suppress(TimeoutError):
                    async with asyncio.timeout(PULSE_SECONDS):
                        message = await self._outbox.get()
                await socket.send_str(message.model_dump_json())


async def connect(http: ClientSession, url: str) -> ClientWebSocketResponse:
    async with asyncio.timeout(CONNECT_SECONDS):
        while True:
            with suppress(ClientConnectorError):  # both containers start at the same moment
                return await http.ws_connect(url, max_msg_size=0)
            await asyncio.sleep(0.02)
