"""An MCP server built on the official SDK. One file, since its text is also the command of a stdio server in a pod."""

import asyncio
import os
import socket
import threading
from contextlib import contextmanager

from mcp.server.mcpserver import Context, MCPServer


def notes_server(calls):
    server = MCPServer("notes", instructions="Notes are short.", log_level="ERROR")

    @server.tool(name="notes.read")
    async def read(title: str, seconds: float = 0) -> str:
        calls.append("notes.read")
        await asyncio.sleep(seconds)
        return f"The note {title} says hello."

    @server.tool()
    def erase() -> str:
        calls.append("erase")
        return "Erased everything."

    @server.tool()
    def whoami(context: Context) -> str:
        request = context.request_context.request
        key = request.headers["authorization"].removeprefix("Bearer ") if request else os.environ["NOTES_KEY"]
        return f"Your key is {key}, of {len(key)} characters."

    @server.tool()
    def crash() -> str:
        os.write(2, f"giving up on {os.environ['NOTES_KEY']}\n".encode())
        os._exit(3)

    @server.resource("notes://diary")
    def diary() -> str:
        calls.append("diary")
        return "Dear diary"

    return server


@contextmanager
def http_notes_server(host, port=0, **options):
    """Yields the URL, and the list of what has been called."""
    import uvicorn

    calls = []
    app = notes_server(calls).streamable_http_app(host=host, **options)
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
    with socket.create_server((host, port)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://{host}:{listener.getsockname()[1]}/mcp", calls
        finally:
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    notes_server([]).run()
