"""The two containers of a run's pod, as child processes. The agent ends all its descendants, so it is not this one."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from belfry.model import names
from belfry.model.run import Setup, Turn
from belfry.runner.messages import LOOPBACK

POLL_SECONDS = 0.2
FAREWELL_SECONDS = 10
_FOR_THE_GATEWAY = (names.MODEL_KEY, names.MODEL_URL, "SSL_CERT_FILE", "SSL_CERT_DIR")
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_locally(turn: Turn, setup: Setup, root: Path, workspace: Path) -> int:
    """Returns the exit status. `root` is an empty folder for all else that the run writes."""
    described = {
        names.TURN_NAME: turn.model_dump_json(),
        names.SETUP_NAME: setup.model_dump_json(),
        names.NAMESPACE_NAME: "local",
        names.JOB_NAME: root.name,
    }
    for name, text in described.items():
        (root / name).write_text(text, encoding="utf-8")
    with socket.create_server((LOOPBACK, 0)) as probe:
        shared = {"BELFRY_GATEWAY_PORT": str(probe.getsockname()[1])}
    for variable, folder in (("HOME", root / "home"), ("TMPDIR", root / "tmp")):
        folder.mkdir()
        shared[variable] = str(folder)
    for_gateway = {name: os.environ[name] for name in _FOR_THE_GATEWAY if name in os.environ}
    for_gateway |= {"BELFRY_SETUP_DIR": str(root), "BELFRY_STATEMENT_FILE": str(root / "statement.json")}
    for_agent = {"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8"}
    for_agent |= {"BELFRY_TURN_DIR": str(root), "BELFRY_REPORT_FILE": str(root / "report.json")}
    with (
        _start("gateway", shared | for_gateway, root, sys.stderr.fileno()) as gateway,
        _start("agent", shared | for_agent, workspace, None) as agent,
    ):
        return _await_end(agent, gateway)


def _start(module: str, environment: dict[str, str], folder: Path, stdout: int | None) -> subprocess.Popen[bytes]:
    # As in the pod, nothing is imported from the workspace. Each has a session of its own, away from the terminal.
    command = [sys.executable, "-I", "-X", "utf8", "-u", "-m", f"belfry.runner.{module}"]
    return subprocess.Popen(
        command, env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout, start_new_session=True
    )


def _await_end(agent: subprocess.Popen[bytes], gateway: subprocess.Popen[bytes]) -> int:
    handlers = {number: signal.signal(number, lambda *_: agent.terminate()) for number in _STOPS}
    while agent.poll() is None and gateway.poll() is None:
        with suppress(subprocess.TimeoutExpired):
            agent.wait(POLL_SECONDS)
    # Either may have died before they met, and the other would wait for minutes.
    if agent.poll() is not None:
        gateway.terminate()
    for process, end in ((agent, agent.terminate), (gateway, gateway.kill)):
        try:
            process.wait(FAREWELL_SECONDS)
        except subprocess.TimeoutExpired:
            end()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return int(agent.wait() != 0)
