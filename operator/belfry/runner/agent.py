"""The agent container's command: reads the turn from a file, runs it, and leaves the report as termination message."""

import asyncio
import logging
import os
import signal
import sys
from pathlib import Path

from belfry.model import names
from belfry.model.run import Report, Turn
from belfry.runner.credentials import tidy_credentials
from belfry.runner.processes import adopt_orphans, kill_descendants
from belfry.runner.prompts import read_prompt
from belfry.runner.reports import failed, printable, termination_message

log = logging.getLogger("belfry.runner")


class ReadableLines(logging.Formatter):
    """The model and the tools write most of the log, so their text can neither steer a terminal nor pass for a line."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record)).replace("\n", "\n         ")


def main() -> int:
    _log_to_stdout()
    adopt_orphans()
    report = _run(Path(os.environ.get("BELFRY_TURN_FILE") or names.TURN_FILE))
    _log_ending(report)
    kill_descendants()  # first, so that none of them can write over the report
    Path(os.environ.get("BELFRY_REPORT_FILE") or names.REPORT_FILE).write_bytes(termination_message(report))
    return 0 if report.outcome == "Succeeded" else 1


def _run(turn_file: Path) -> Report:
    try:
        turn = Turn.model_validate_json(turn_file.read_bytes())
    except (OSError, ValueError) as error:
        return failed("StartFailed", f"cannot read the turn from {turn_file}: {error}")
    try:
        tidy_credentials(os.environ)
    except ValueError as error:
        return failed("StartFailed", str(error))
    if turn.prompt_file:
        try:
            turn = turn.model_copy(update={"prompt": read_prompt(turn.prompt_file)})
        except ValueError as error:
            return failed("PromptFileUnusable", str(error))
    return asyncio.run(_run_until_terminated(turn))


async def _run_until_terminated(turn: Turn) -> Report:
    terminated = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, terminated.set)
    # Only now: the SDK is slow to load, and a container's first process drops signals that it has no handler for.
    from belfry.runner.turn import run_turn

    return await run_turn(turn, terminated)


def _log_to_stdout() -> None:
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(ReadableLines("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    log.setLevel(logging.INFO)


def _log_ending(report: Report) -> None:
    parts = [f"{report.outcome} ({report.reason}): {report.summary}" if report.reason else report.outcome]
    if report.refused_tools:
        parts.append(f"refused: {', '.join(report.refused_tools)}")
    if report.cost_usd is not None:
        parts.append(f"cost: ${report.cost_usd:.4f}")
    log.info("; ".join(parts))


if __name__ == "__main__":
    sys.exit(main())
