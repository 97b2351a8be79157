"""What the agent and its gateway say over the lifeline, a WebSocket that only the first caller gets."""

import os

from belfry.model import names
from belfry.model.base import Json, Record
from belfry.model.history import Claim, RunResult
from belfry.model.run import Report

LIFELINE_ROUTE = "/lifeline"
REFRESH_ROUTE = "/refresh"
LOOPBACK = "127.0.0.1"


def gateway_port() -> int:
    return int(os.environ.get("BELFRY_GATEWAY_PORT") or names.GATEWAY_PORT)


class FromAgent(Record):
    """An empty one is a sign of life."""

    entry: Json | None = None
    result: RunResult | None = None
    goodbye: Report | None = None


class FromGateway(Record):
    prepare: bool = False
    """The run is held, and its runtime may start ahead."""
    start: Claim | None = None
    stop: Report | None = None
    final: Report | None = None
    """The answer to a goodbye: that report with the cost, or the gateway's verdict in its place."""
