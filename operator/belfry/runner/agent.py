"""The agent container's command: reads the turn from a file, runs it, and leaves the report as termination message."""

import asyncio
import logging
import os
import signal
import sys
from pathlib import Path

from belfry.core.payloads import with_payloads
from belfry.core.sessions import fresh_session_id
from belfry.model import names
from belfry.model.history import Claim, RunResult
from belfry.model.run import Report, Turn
from belfry.runner.curator import Curator
from belfry.runner.environment import tidy_environment
from belfry.runner.loading import without_certificates, without_collecting
from belfry.runner.logs import log_to_stdout
from belfry.runner.messages import LOOPBACK, FromAgent, gateway_port
from belfry.runner.processes import adopt_orphans, kill_descendants
from belfry.runner.prompts import read_prompt
from belfry.runner.redaction import MIN_SECRET_CHARACTERS, Redactor
from belfry.runner.reports import TERMINATED, Ending, failed, fitted, termination_message
from belfry.runner.transcript import Transcript

log = logging.getLogger("belfry.runner")


def main() -> int:
    log_to_stdout(Redactor())
    adopt_orphans()
    report = _run(Path(os.environ.get("BELFRY_TURN_DIR") or names.TURN_DIR))
    _log_ending(report)
    kill_descendants()  # first, so that none of them can write over the report
    Path(os.environ.get("BELFRY_REPORT_FILE") or names.REPORT_FILE).write_bytes(termination_message(report))
    return 0 if report.outcome == "Succeeded" else 1


def _run(folder: Path) -> Report:
    try:
        turn = Turn.model_validate_json((folder / names.TURN_NAME).read_bytes())
        namespace, job = ((folder / name).read_text().strip() for name in (names.NAMESPACE_NAME, names.JOB_NAME))
    except (OSError, ValueError) as error:
        return failed("StartFailed", f"cannot read the turn from {folder}: {error}")
    secrets = {name: os.environ.get(name, "") for name in turn.secret_variables}
    redactor = Redactor(secrets.values())
    log_to_stdout(redactor)
    if short := [name for name, value in secrets.items() if 0 < len(value.strip()) < MIN_SECRET_CHARACTERS]:
        log.warning("not redacted, being shorter than %s characters: %s", MIN_SECRET_CHARACTERS, ", ".join(short))
    if removed := tidy_environment(os.environ):
        log.warning("left out of the environment, since they would steer the runtime: %s", ", ".join(removed))
    return asyncio.run(_run_on_the_lifeline(turn, turn.session_id or fresh_session_id(namespace, job), redactor))


async def _run_on_the_lifeline(turn: Turn, session_id: str, redactor: Redactor) -> Report:
    stop = Ending()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.end, TERMINATED)
    # Only now: these are slow to load, and a container's first process drops signals that it has no handler for.
    with without_collecting():
        with without_certificates():
            from belfry.runner.lifeline import Lifeline
        from belfry.runner.turn import run_turn

    gateway_url = f"http://{LOOPBACK}:{gateway_port()}"
    lifeline = Lifeline(stop.end)
    transcript = Transcript(session_id, lambda entry: lifeline.send(FromAgent(entry=entry)), redactor)
    prompt: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    async def run() -> tuple[Report, RunResult]:
        report, result = await run_turn(turn, prompt, gateway_url, transcript, redactor, stop)
        stop.end(report)  # a runtime that fails to start ends the hold
        return report, result

    def instruction(claim: Claim | None) -> str:
        text = turn.prompt
        try:
            text = read_prompt(turn.prompt_file, claim.prompt if claim else None) if turn.prompt_file else text
        except ValueError as error:
            stop.end(failed("PromptFileUnusable", str(error)))
        # Early, so that the prompt is kept even if this container is killed.
        lifeline.send(FromAgent(result=RunResult(prompt=redactor.json(text))))
        return text

    async with lifeline.held(gateway_url):
        text = "" if turn.held_until else instruction(None)
        await stop.unless_over(lifeline.claim, lifeline.may_prepare)
        running = asyncio.create_task(run()) if lifeline.may_prepare.done() else None
        await stop.unless_over(lifeline.claim)
        if turn.held_until and not stop.report.done():
            text = instruction(lifeline.claim.result())
        curator = _curator(stop) if turn.curator else None
        if not stop.report.done():
            claim = lifeline.claim.result()
            transcript.continue_from(claim)
            if (text := (curator.prompt if curator else with_payloads)(text, claim.payloads)).strip():
                prompt.set_result(text)
                running = running or asyncio.create_task(run())
            else:  # the runtime would report success without asking the model
                stop.end(failed("StartFailed", "run.prompt is blank; say what the agent should do"))
        if running:
            report, result = await running
            report = curator.apply(report, result.answer) if curator else report
            lifeline.send(FromAgent(result=result))
        else:
            report = stop.report.result()
        return await lifeline.say_goodbye(fitted(Report.model_validate(redactor.json(report.model_dump()))))


def _curator(stop: Ending) -> Curator | None:
    try:
        return Curator(Path.cwd())
    except ValueError as error:
        stop.end(failed("FileUnusable", str(error)))
        return None


def _log_ending(report: Report) -> None:
    parts = [f"{report.outcome} ({report.reason}): {report.summary}" if report.reason else report.outcome]
    if report.refused_tools:
        parts.append(f"refused: {', '.join(report.refused_tools)}")
    if report.cost_usd is not None:
        parts.append(f"cost: ${report.cost_usd:.4f}")
    if report.note:
        parts.append(report.note)
    log.info("; ".join(parts))


if __name__ == "__main__":
    sys.exit(main())
