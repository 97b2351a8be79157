"""A gateway's life: claim the run, serve it until the agent is done, state the cost, hand over what is left."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from aiohttp import ClientSession, DummyCookieJar, web
from aiohttp.typedefs import Handler

from belfry.model.run import Report, Statement
from belfry.runner.gateway.agent_link import AgentLink
from belfry.runner.gateway.budget import Budget
from belfry.runner.gateway.model_relay import MAX_BODY_BYTES, ModelRelay, api_error
from belfry.runner.gateway.operator_link import OperatorLink
from belfry.runner.gateway.refresh_link import RefreshLink
from belfry.runner.gateway.settings import Settings
from belfry.runner.gateway.upstream import Upstream
from belfry.runner.messages import LIFELINE_ROUTE, LOOPBACK, REFRESH_ROUTE, FromGateway
from belfry.runner.redaction import Redactor
from belfry.runner.reports import TERMINATED, Ending, failed, fitted

log = logging.getLogger(__name__)


async def serve(settings: Settings, terminated: asyncio.Event, state: Callable[[Statement], None]) -> None:
    """Serves one run. `state` is called before the handover, so that a kill during it loses no statement."""
    async with ClientSession(cookie_jar=DummyCookieJar()) as http:
        await _Gateway(settings, http, terminated).run(state)


class _Gateway:
    def __init__(self, settings: Settings, http: ClientSession, terminated: asyncio.Event) -> None:
        self._settings, self._terminated = settings, terminated
        self._verdict, self._budget = Ending(), Budget(settings.turn.max_cost_usd)
        redactor = Redactor(settings.secrets)
        self._operator = OperatorLink(settings, http, self._verdict)
        self._agent = AgentLink(settings, redactor, self._operator.add, self._verdict)
        self._refresh = RefreshLink(self._verdict) if settings.turn.held_until and settings.setup.git else None
        self._upstream = Upstream(settings, http)
        self._model = ModelRelay(settings.turn.tools, self._upstream, self._budget, redactor, self._verdict)
        self._decided = asyncio.Event()
        self._open = True
        self._calls: set[asyncio.Task[Any]] = set()
        self._chores: list[asyncio.Task[Any]] = []
        self._delivery: asyncio.Task[None] | None = None

    async def run(self, state: Callable[[Statement], None]) -> None:
        out_of_grace = self._begin(self._grace())
        # A caller that hangs up cancels its handler, and so the answer that it would have paid for.
        server = web.AppRunner(self._app(), access_log=None, handler_cancellation=True, shutdown_timeout=0.5)
        try:
            await self._serve_the_turn(server)
            await self._end_calls()
            state(await self._close_the_books())
            await self._hand_over(out_of_grace)
        finally:
            self._agent.dismiss()
            for chore in self._chores:
                chore.cancel()
            await server.cleanup()

    def _app(self) -> web.Application:
        # Their relays hold back the calls of tools.
        greeted_ahead = {f"/mcp/{name}" for name in self._settings.setup.mcp_servers if self._settings.prepares}

        @web.middleware
        async def only_during_the_run(request: web.Request, handler: Handler) -> web.StreamResponse:
            if request.path in (LIFELINE_ROUTE, REFRESH_ROUTE):
                return await handler(request)
            if not (request.path in greeted_ahead and not self._decided.is_set()) and not await self._is_on():
                return api_error(403, "the run is over")
            if call := asyncio.current_task():
                self._calls.add(call)
                call.add_done_callback(self._calls.discard)
            return await handler(request)

        app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[only_during_the_run])
        app.add_routes([web.get(LIFELINE_ROUTE, self._agent.accept), *self._model.routes()])
        if self._refresh:
            app.add_routes([web.get(REFRESH_ROUTE, self._refresh.accept)])
        if self._settings.turn.mcp_servers:
            from belfry.runner.mcp_relay import mcp_app  # most runs need not wait for it to load

            app.add_subapp(
                "/mcp", mcp_app(self._settings.turn, self._settings.setup, self._settings.token_file, self._is_on)
            )
        return app

    async def _is_on(self) -> bool:
        """Waits until the run has begun or never will."""
        await self._decided.wait()
        return self._open and not self._verdict.report.done()

    async def _serve_the_turn(self, server: web.AppRunner) -> None:
        await server.setup()
        try:
            await web.TCPSite(server, LOOPBACK, self._settings.port).start()
        except OSError as error:
            self._verdict.end(failed("StartFailed", f"the gateway cannot listen: {error}"))
            return
        starting = self._begin(self._claim_and_start())
        listening, terminated = self._begin(self._agent.listen()), self._begin(self._terminated.wait())
        await asyncio.wait([listening, terminated, self._verdict.report], return_when=asyncio.FIRST_COMPLETED)
        if self._settings.turn.held_until and not self._decided.is_set():
            starting.cancel()  # a release that comes now is too late
        if listening.done():
            return
        ending = self._verdict.report.result() if self._verdict.report.done() else TERMINATED
        self._begin(self._agent.tell(FromGateway(stop=ending)))
        # An agent that is not there yet would otherwise wait for a gateway that has left.
        await asyncio.wait(
            [self._begin(self._agent.arrival()), listening, terminated], return_when=asyncio.FIRST_COMPLETED
        )
        await asyncio.wait([listening], timeout=self._settings.patience.agent_stop)
        if not listening.done():
            self._verdict.end(ending)

    async def _claim_and_start(self) -> None:
        if self._settings.fault:
            self._verdict.end(failed("StartFailed", self._settings.fault))
        else:
            self._begin(self._upstream.connect_ahead())
        if self._settings.prepares:
            self._begin(self._agent.tell(FromGateway(prepare=True)))
        if claim := await self._operator.claim():
            self._delivery = self._begin(self._operator.deliver())
            if self._refresh:
                await self._refresh.refresh(self._settings.patience.agent_start)
        self._decided.set()
        if claim and not self._verdict.report.done():
            await self._agent.start(FromGateway(start=claim))

    async def _end_calls(self) -> None:
        """Each call that is cut off settles its cost on the way out."""
        self._open = False
        self._decided.set()
        for call in self._calls:
            call.cancel()
        if self._calls:
            await asyncio.wait(self._calls, timeout=1)

    async def _close_the_books(self) -> Statement:
        verdict = self._completed(self._verdict.report.result()) if self._verdict.report.done() else None
        if self._agent.report:
            await self._agent.tell(FromGateway(final=verdict or self._completed(self._agent.report)))
        self._agent.dismiss()
        return Statement(cost_usd=self._budget.cost_usd, usage=self._budget.usage, verdict=verdict)

    def _completed(self, ending: Report) -> Report:
        told = self._agent.report or ending
        facts = {
            "cost_usd": self._budget.cost_usd,
            "usage": self._budget.usage,
            "refused_tools": told.refused_tools,
            "note": "; ".join(filter(None, [told.note, self._budget.note])),
        }
        return fitted(ending.model_copy(update=facts))

    async def _hand_over(self, out_of_grace: asyncio.Task[None]) -> None:
        if not self._delivery:
            return
        result = self._agent.result
        # Without a goodbye, the last entries may have died with the agent.
        dropped = result.entries_dropped or not self._agent.report
        facts = {"cost_usd": self._budget.cost_usd, "usage": self._budget.usage, "entries_dropped": dropped}
        self._operator.conclude(result.model_copy(update=facts))
        patience = self._settings.patience.handover
        await asyncio.wait([self._delivery, out_of_grace], timeout=patience, return_when=asyncio.FIRST_COMPLETED)
        if not self._delivery.done():
            log.warning("the operator is away, so the run's transcript stays incomplete")

    async def _grace(self) -> None:
        await self._terminated.wait()
        await asyncio.sleep(self._settings.patience.after_sigterm)

    def _begin(self, chore: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._chores.append(asyncio.create_task(chore))
        return self._chores[-1]
