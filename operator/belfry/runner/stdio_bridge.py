"""The command of a stdio MCP server's container: runs the server and joins it to the gateway's socket.

It always exits with 0, and no later than the gateway, so that the pod ends and the agent's result is the run's.
"""

import asyncio
import os
import signal
import sys
from asyncio import StreamReader, StreamWriter
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from pathlib import Path

from belfry.core.pods import ON_DEMAND, socket_dir
from belfry.model import names
from belfry.model.pods import McpServer
from belfry.model.run import Setup
from belfry.runner.mcp_relay_messages import (
    MAX_ANSWER_BYTES,
    SERVER_ENDED,
    SOCKET_NAME,
    TOO_LARGE,
    decoded,
    encoded,
)
from belfry.runner.redaction import Redactor
from belfry.runner.reports import printable, shorten

GATEWAY_SECONDS = 60
EXIT_SECONDS = 2
POLL_SECONDS = 0.05


def main() -> None:
    index = int(sys.argv[1])
    setup = Setup.model_validate_json(Path(names.SETUP_DIR, names.SETUP_NAME).read_bytes())
    # A container's first process drops signals that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    server = list(setup.mcp_servers.values())[index]
    asyncio.run(bridge(server, Path(socket_dir(index), SOCKET_NAME), on_demand=ON_DEMAND in sys.argv))


async def bridge(server: McpServer, socket: Path, *, on_demand: bool = False) -> None:
    """`on_demand` keeps the server out of a checkout that has yet to be brought up to date, with credentials."""
    if not (gateway := await _connect(socket)):
        print("The gateway is not there, so the server is not started.")
        return
    reader, writer = gateway
    try:
        first = await reader.read(1) if on_demand else b""
        if first or not on_demand:
            await _run(server, first, reader, writer)
    finally:
        writer.close()


async def _connect(socket: Path) -> tuple[StreamReader, StreamWriter] | None:
    refusals = 0
    for _ in range(round(GATEWAY_SECONDS / POLL_SECONDS)):
        try:
            return await asyncio.open_unix_connection(socket)
        except FileNotFoundError:
            pass
        except ConnectionError:
            # The gateway has come and gone, unless it is just between binding and listening.
            if (refusals := refusals + 1) * POLL_SECONDS > 1:
                break
        await asyncio.sleep(POLL_SECONDS)
    return None


async def _run(server: McpServer, first: bytes, reader: StreamReader, writer: StreamWriter) -> None:
    assert server.command
    # `echo` and --from-file leave a newline at the end.
    secret_env = {name: os.environ.get(name, "").rstrip("\r\n") for name in server.secret_env}
    try:
        process = await asyncio.create_subprocess_exec(
            server.command, *server.args, env=os.environ | secret_env,
            stdin=PIPE, stdout=PIPE, stderr=PIPE, limit=MAX_ANSWER_BYTES, start_new_session=True,
        )  # fmt: skip
    except (OSError, ValueError) as error:
        _announce_end(writer, f"cannot be started: {error}; its command has to be a program in pod.image")
        await _pass_requests(reader, None)
        return
    assert process.stdin
    process.stdin.write(first)
    answers = asyncio.create_task(_pass_answers(process, writer, Redactor(secret_env.values())))
    try:
        await _pass_requests(reader, process.stdin)
        await asyncio.wait([answers], timeout=EXIT_SECONDS)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await asyncio.wait([answers], timeout=EXIT_SECONDS)


async def _pass_requests(gateway: StreamReader, stdin: StreamWriter | None) -> None:
    """Until the gateway goes away. It never waits for the server, which may have stopped reading."""
    with suppress(ConnectionError):
        while chunk := await gateway.read(1 << 16):
            if stdin and not stdin.is_closing():
                stdin.write(chunk)
    if stdin:
        stdin.close()


async def _pass_answers(process: Process, gateway: StreamWriter, redactor: Redactor) -> None:
    assert process.stdout
    assert process.stderr
    last_words: list[str] = []
    logging = asyncio.create_task(_log(process.stderr, redactor, last_words))
    try:
        async for line in process.stdout:
            if (message := decoded(line)) is None:
                print(_loggable(line, redactor))
            elif not gateway.is_closing():
                gateway.write(encoded(redactor.json(message)) + b"\n")
                with suppress(ConnectionError):
                    await gateway.drain()
    except (ValueError, RecursionError):
        _announce_end(gateway, TOO_LARGE)
        return
    await asyncio.wait([logging, asyncio.create_task(process.wait())], timeout=EXIT_SECONDS)
    ending = "has closed its output" if process.returncode is None else f"has exited with status {process.returncode}"
    _announce_end(gateway, ": ".join([ending, *last_words]))


async def _log(stderr: StreamReader, redactor: Redactor, last_words: list[str]) -> None:
    while not stderr.at_eof():
        with suppress(ValueError):  # a line beyond the limit is dropped
            if text := _loggable(await stderr.readline(), redactor):
                print(text)
                last_words[:] = [shorten(text, 300)]


def _loggable(line: bytes, redactor: Redactor) -> str:
    return printable(redactor.text(line.decode(errors="replace"))).rstrip()


def _announce_end(gateway: StreamWriter, cause: str) -> None:
    print(f"The server {cause}")
    if not gateway.is_closing():
        gateway.write(encoded({"method": SERVER_ENDED, "params": {"cause": cause}}) + b"\n")


if __name__ == "__main__":
    main()
