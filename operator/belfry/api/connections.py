"""Bounds on connections. uvicorn keeps any number of them, and waits for ever for a request's head."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_WEBHOOK_CONNECTIONS = 512
# Each held pod keeps one, as does each reader of a log.
MOST_API_CONNECTIONS = 8192
REQUEST_SECONDS = 30


class _Impatient(H11Protocol):
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_clock()
        self._keep_to_the_cap()

    def on_response_complete(self) -> None:
        self._restart_clock()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        super().connection_lost(exc)

    def _restart_clock(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(REQUEST_SECONDS, self._time_is_up)

    def _keep_to_the_cap(self) -> None:
        raise NotImplementedError

    def _time_is_up(self) -> None:
        raise NotImplementedError


class WebhookProtocol(_Impatient):
    def _keep_to_the_cap(self) -> None:
        if len(self.connections) > MOST_WEBHOOK_CONNECTIONS:
            self.transport.abort()

    def _time_is_up(self) -> None:
        self.transport.abort()


class ApiProtocol(_Impatient):
    """The deadline is for the request alone, since claims and logs take long to answer."""

    @property
    def _awaits_request(self) -> bool:
        return self.cycle is None or self.cycle.response_complete or self.cycle.more_body

    def _keep_to_the_cap(self) -> None:
        if len(self.connections) > MOST_API_CONNECTIONS:
            # Another gives way if it can, or silent connections would lock out runs and the kubelet's probes.
            others = (each for each in self.connections if isinstance(each, ApiProtocol) and each is not self)
            surplus = next((each for each in others if each._awaits_request), self)
            self.connections.discard(surplus)
            surplus.transport.abort()

    def _time_is_up(self) -> None:
        if self._awaits_request:
            self.transport.abort()
