"""JSON-RPC as MCP uses it, shared by the relay and the stdio bridge."""

import json

from belfry.model.base import Json

# Newest first. Each begins with `initialize`, to which clients of later versions fall back.
PROTOCOL_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
MAX_REQUEST_BYTES = 4 << 20
MAX_ANSWER_BYTES = 16 << 20
TOO_LARGE = f"sent a message of more than {MAX_ANSWER_BYTES >> 20} MiB"

INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32600, -32601, -32602, -32603

SOCKET_NAME = "stdio.sock"
# The bridge's notification that its server is no more, with a `cause`.
SERVER_ENDED = "belfry/serverEnded"


class ServerFault(Exception):
    """The server gave no usable answer. The text completes "the MCP server X ..."."""


class Refusal(Exception):
    """A JSON-RPC error, the server's or the relay's own."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def encoded(message: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0"} | message, separators=(",", ":")).encode()


def decoded(data: bytes) -> Json | None:
    """None for all but a single message, so also for a batch."""
    try:
        message = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) else None


def answer_to_server(request: Json) -> Json:
    """A server gets nothing from the run: no sampling, no roots, no questions."""
    if request["method"] == "ping":
        return {"id": request["id"], "result": {}}
    return {"id": request["id"], "error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
