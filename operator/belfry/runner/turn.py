"""One agent turn, from its description to its report. Files, signal handlers and exit codes are the caller's."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace

from claude_agent_sdk import ClaudeSDKClient, ResultMessage, SystemMessage

from belfry.model.run import Report, Turn
from belfry.runner.guard import Guard
from belfry.runner.options import sdk_options
from belfry.runner.processes import kill_children
from belfry.runner.progress import Progress
from belfry.runner.reports import TERMINATED, failed, timed_out

log = logging.getLogger(__name__)

# An interrupt takes a fraction of a second. A pod has 30 s between SIGTERM and SIGKILL.
STOP_GRACE_SECONDS = 5


async def run_turn(turn: Turn, terminated: asyncio.Event) -> Report:
    """Runs the turn in the working directory, until it ends, times out, or `terminated` is set.

    One turn at a time per process: a hard stop kills all of the process's children.
    """
    if not turn.prompt.strip():  # the runtime would report success without asking the model
        return failed("StartFailed", "run.prompt is blank; say what the agent should do")
    guard, progress = Guard(turn), Progress(turn)
    conversation = asyncio.create_task(_converse(turn, guard, progress))
    watchdog = asyncio.create_task(_end_when_due(turn, guard, terminated))
    try:
        ending = await guard.ending
    finally:
        watchdog.cancel()
        await _wind_down(conversation)
    refused = sorted({*guard.missing_tools_called, *progress.denied_tools})
    return ending.model_copy(update={"cost_usd": progress.cost_usd, "refused_tools": refused or None})


async def _converse(turn: Turn, guard: Guard, progress: Progress) -> None:
    options = replace(sdk_options(turn), hooks=guard.hooks(), stderr=progress.note_stderr)
    try:
        async with ClaudeSDKClient(options) as client:
            if not guard.ending.done():
                await client.query(turn.prompt)
                await _follow(client, guard, progress)
    except Exception as error:  # the SDK raises plain Exceptions too
        guard.end(progress.breakdown(str(error).partition("\n")[0] or repr(error)))


async def _follow(client: ClaudeSDKClient, guard: Guard, progress: Progress) -> None:
    interrupter = asyncio.create_task(_interrupt_at_ending(client, guard))
    try:
        # Reading goes on after an interrupt, since the result that follows it has the cost.
        async for message in client.receive_response():
            progress.note(message)
            match message:
                case SystemMessage(subtype="init"):
                    guard.note_start(message.data["tools"])
                case ResultMessage(is_error=True):
                    guard.end(progress.verdict())  # subagents in the background would go on
        guard.end(progress.verdict())
    finally:
        interrupter.cancel()
    # The runtime would not exit before its background shells do.
    for task_id in progress.background_tasks:
        await client.stop_task(task_id)


async def _interrupt_at_ending(client: ClaudeSDKClient, guard: Guard) -> None:
    await asyncio.shield(guard.ending)
    with suppress(Exception):  # the runtime may be gone already; if it is not, _wind_down kills it
        await client.interrupt()


async def _end_when_due(turn: Turn, guard: Guard, terminated: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(terminated.wait(), turn.timeout_seconds)
    guard.end(TERMINATED if terminated.is_set() else timed_out(turn))


async def _wind_down(conversation: asyncio.Task[None]) -> None:
    await asyncio.wait([conversation], timeout=STOP_GRACE_SECONDS)
    if conversation.done():
        return
    log.warning("the runtime did not stop within %ss, so it is killed", STOP_GRACE_SECONDS)
    kill_children()  # the SDK's own way starts with SIGTERM, and takes ten seconds more
    conversation.cancel()
    await asyncio.wait([conversation], timeout=STOP_GRACE_SECONDS)
