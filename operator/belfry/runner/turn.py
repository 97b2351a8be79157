"""One agent turn, from its description to its report. Files, signal handlers and exit codes are the caller's."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ResultMessage, SystemMessage

from belfry.model.history import RunResult
from belfry.model.run import Report, Turn
from belfry.runner.guard import Guard
from belfry.runner.options import sdk_options
from belfry.runner.processes import kill_children
from belfry.runner.progress import Progress
from belfry.runner.redaction import Redactor
from belfry.runner.reports import Ending, stalled, timed_out
from belfry.runner.results import run_result
from belfry.runner.transcript import Transcript

log = logging.getLogger(__name__)

# An interrupt takes a fraction of a second. A pod has 30 s between SIGTERM and SIGKILL.
STOP_GRACE_SECONDS = 5


async def run_turn(
    turn: Turn, prompt: asyncio.Future[str], gateway_url: str, transcript: Transcript, redactor: Redactor, stop: Ending
) -> tuple[Report, RunResult]:
    """Runs the turn in the working directory, until it ends, times out, stalls, or `stop` has an ending.

    The runtime starts at once. The turn, and the time that it has, begin when `prompt` is there.
    One turn at a time per process: a hard stop kills all of the process's children.
    """
    timeout = asyncio.create_task(_time_out(turn, prompt, stop))
    while True:
        guard, progress = Guard(turn), Progress(turn, redactor)
        ending = await _attempt(turn, prompt, sdk_options(turn, gateway_url, transcript), guard, progress, stop)
        broke = ending.reason in ("StartFailed", "RuntimeFailed", "ModelError")
        if not (broke and transcript.history and progress.may_have_choked_on_history()):
            break
        # No tool has run yet, so nothing is done twice.
        log.warning("trying without the session's history, after: %s", ending.summary)
        transcript.try_without_history()
    timeout.cancel()
    refused = list({call.get("tool_use_id"): call for call in guard.refused_calls + progress.denied_calls}.values())
    tools = sorted({call["tool_name"] for call in refused})
    note = "; ".join(filter(None, [transcript.note, guard.note])) or None
    report = ending.model_copy(update={"refused_tools": tools or None, "note": note})
    dropped = transcript.entries_dropped or progress.entries_dropped
    sent = turn.model_copy(update={"prompt": prompt.result()}) if prompt.done() else turn
    return report, run_result(sent, ending, progress, refused, redactor, entries_dropped=dropped)


async def _time_out(turn: Turn, prompt: asyncio.Future[str], stop: Ending) -> None:
    await asyncio.wait([prompt])
    await asyncio.sleep(turn.timeout_seconds)
    stop.end(timed_out(turn))


async def _attempt(
    turn: Turn, prompt: asyncio.Future[str], options: ClaudeAgentOptions, guard: Guard, progress: Progress, stop: Ending
) -> Report:
    options = replace(options, hooks=guard.hooks(), stderr=progress.note_stderr)
    conversation = asyncio.create_task(_converse(prompt, options, guard, progress))
    watchdog = asyncio.create_task(_end_when_due(turn, prompt, guard, progress, stop))
    try:
        return await guard.report
    finally:
        watchdog.cancel()
        await _wind_down(conversation)


async def _converse(prompt: asyncio.Future[str], options: ClaudeAgentOptions, guard: Guard, progress: Progress) -> None:
    try:
        async with ClaudeSDKClient(options) as client:
            await guard.unless_over(prompt)
            if not guard.report.done():
                await client.query(prompt.result())
                await _follow(client, guard, progress)
    except Exception as error:  # the SDK raises plain Exceptions too
        guard.end(progress.breakdown(str(error).partition("\n")[0] or repr(error)))


async def _follow(client: ClaudeSDKClient, guard: Guard, progress: Progress) -> None:
    interrupter = asyncio.create_task(_interrupt_at_ending(client, guard))
    try:
        # Reading goes on after an interrupt, since the last entries and the refused calls follow it.
        async for message in client.receive_response():
            progress.note(message)
            match message:
                case SystemMessage(subtype="init"):
                    guard.note_start(message.data["tools"], message.data["mcp_servers"])
                case ResultMessage(is_error=True):
                    guard.end(progress.verdict())  # subagents in the background would go on
        guard.end(progress.verdict())
    finally:
        interrupter.cancel()
    # The runtime would not exit before its background shells do.
    for task_id in progress.background_tasks:
        await client.stop_task(task_id)


async def _interrupt_at_ending(client: ClaudeSDKClient, guard: Guard) -> None:
    await asyncio.shield(guard.report)
    with suppress(Exception):  # the runtime may be gone already; if it is not, _wind_down kills it
        await client.interrupt()


async def _end_when_due(
    turn: Turn, prompt: asyncio.Future[str], guard: Guard, progress: Progress, stop: Ending
) -> None:
    await stop.unless_over(prompt)
    progress.last_sign_of_life = time.monotonic()
    while not stop.report.done():
        patience = progress.last_sign_of_life + turn.idle_timeout_seconds - time.monotonic()
        if patience <= 0:
            stop.end(stalled(turn))
        await asyncio.wait([stop.report], timeout=patience)
    guard.end(stop.report.result())


async def _wind_down(conversation: asyncio.Task[None]) -> None:
    await asyncio.wait([conversation], timeout=STOP_GRACE_SECONDS)
    if conversation.done():
        return
    log.warning("the runtime did not stop within %ss, so it is killed", STOP_GRACE_SECONDS)
    kill_children()  # the SDK's own way starts with SIGTERM, and takes ten seconds more
    conversation.cancel()
    await asyncio.wait([conversation], timeout=STOP_GRACE_SECONDS)
