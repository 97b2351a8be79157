"""The gateway container's command. However the run went, it leaves a statement and exits with 0."""

import asyncio
import logging
import os
import signal
from pathlib import Path

from belfry.model import names
from belfry.model.run import Statement, Usage
from belfry.runner.gateway.settings import read_settings
from belfry.runner.loading import without_collecting
from belfry.runner.logs import log_to_stdout
from belfry.runner.redaction import Redactor
from belfry.runner.reports import failed, fitted

log = logging.getLogger("belfry.runner.gateway")


async def main() -> None:
    terminated = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, terminated.set)
    # Only now: aiohttp is slow to load, and a container's first process drops signals that it has no handler for.
    with without_collecting():
        from belfry.runner.gateway.serving import serve

    try:
        settings = read_settings()
    except (OSError, ValueError) as error:
        verdict = fitted(failed("StartFailed", f"the gateway cannot read the run's description: {error}"))
        _leave(Statement(cost_usd=0, usage=Usage(), verdict=verdict))
        return
    log_to_stdout(Redactor(settings.secrets))
    await serve(settings, terminated, _leave)


def _leave(statement: Statement) -> None:
    if verdict := statement.verdict:
        log.warning("%s (%s): %s", verdict.outcome, verdict.reason, verdict.summary)
    file = Path(os.environ.get("BELFRY_STATEMENT_FILE") or names.REPORT_FILE)
    file.write_bytes(statement.model_dump_json(exclude_none=True).encode())


if __name__ == "__main__":
    asyncio.run(main())
