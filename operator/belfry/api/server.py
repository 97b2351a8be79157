"""The operator's HTTP servers."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from belfry.api.webhooks_uploads import ImpatientProtocol

SHUTDOWN_SECONDS = 5


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, host: str, port: int, *, public: bool = False) -> None:
        """Raises OSError if the port is taken."""
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off")
        if public:
            config.http, config.ws, config.server_header = ImpatientProtocol, "none", False
            config.timeout_graceful_shutdown = SHUTDOWN_SECONDS
        super().__init__(config)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.sockets = [socket.create_server((host, port), family=family)]

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The signals are kopf's. The server stops when the controller has."""
        yield
