"""The operator's HTTP server."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI, host: str, port: int) -> None:
        """Raises OSError if the port is taken."""
        super().__init__(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off"))
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.sockets = [socket.create_server((host, port), family=family)]

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The signals are kopf's. The server stops when the controller has."""
        yield
