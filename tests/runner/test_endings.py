"""Every way in which a turn fails or is stopped ends in a report with the cause, and leaves nothing running."""

import os
import re
import signal
import socket
from contextlib import ExitStack

import pytest

from belfry.model import names
from support.runner import LocalRunner, wait_until
from support.script import call, script

GLOB = call("Glob", pattern="*")
HANG = call("Bash", command="touch hanging; sleep 600")


def start_hanging(runner):
    runner.start(script(HANG), tools=["Bash"])
    wait_until((runner.workspace / "hanging").exists)


def runtime_process(runner):
    return min(pid for pid, command in runner.processes().items() if "--output-format stream-json" in command)


def test_a_model_error_fails_the_run_with_its_cause(tmp_path, model):
    # Side by side, since each run spends its time waiting between retries.
    runners = {status: LocalRunner(tmp_path / str(status), model) for status in (400, 401, 429, 500, 529)}
    with ExitStack() as cleanup:
        for status, runner in runners.items():
            cleanup.callback(runner.stop)
            runner.start(script({"status": status}))
        for status, runner in runners.items():
            run = runner.finish()
            assert run.ending == ("Failed", "ModelError")
            assert re.search(rf"\b{status}\b", run.report.summary)


def test_an_unreachable_model_fails_the_run(runner):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        runner.gateway_environment[names.MODEL_URL] = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        run = runner.run("Hello.")
    assert run.ending == ("Failed", "ModelError")
    assert "refused" in run.report.summary.lower()


def test_a_transient_model_error_is_retried(runner):
    run = runner.run(script({"status": 529, "times": 1, "say": "Back again."}), max_turns=1)
    assert run.ending == ("Succeeded", None)
    assert run.report.summary == "Back again."
    assert "model error (529), retry 1" in run.log


@pytest.mark.parametrize(("limit", "ending"), [(2, ("Failed", "MaxTurns")), (3, ("Succeeded", None))])
def test_max_turns_counts_answers(runner, limit, ending):
    run = runner.run(script(GLOB, GLOB, {"say": "Done."}), tools=["Glob"], max_turns=limit)
    assert run.ending == ending
    assert len(run.requests) == limit
    assert run.report.cost_usd > 0


@pytest.mark.parametrize(
    "step",
    [
        call("Agent", description="test", prompt=script(*[GLOB] * 50)),
        call("Agent", description="test", prompt=script(*[call("Missing")] * 50)),
        call("Workflow", script="export const meta = {name: 'a', description: 'a'}\nwhile (true) await agent('Hi.')"),
    ],
    ids=["subagent", "subagent calling a missing tool", "endless workflow"],
)
def test_max_turns_covers_subagents(runner, step):
    run = runner.run(script(step), tools=["Task", "Workflow", "Glob"], max_turns=5)
    assert run.ending == ("Failed", "MaxTurns")
    assert len(run.requests) < 10  # a request may slip out before the interrupt lands


@pytest.mark.parametrize(
    "step",
    [HANG, {"sleep": 600}, call("Agent", description="test", prompt=script(HANG))],
    ids=["in a tool", "in the model", "in a subagent"],
)
def test_a_turn_that_takes_too_long_is_interrupted(runner, step):
    run = runner.run(script(step), tools=["Bash", "Task"], timeout_seconds=1)
    assert run.ending == ("Failed", "Timeout")
    assert "run.timeout" in run.report.summary


def test_sigterm_cancels_the_run_and_keeps_its_cost(runner):
    start_hanging(runner)
    runner.process.terminate()
    run = runner.finish()
    assert run.ending == ("Cancelled", "Terminated")
    assert run.report.cost_usd > 0
    assert "killed" not in run.log


def test_a_runtime_that_ignores_the_interrupt_is_killed(runner):
    start_hanging(runner)
    os.kill(runtime_process(runner), signal.SIGSTOP)
    runner.process.terminate()
    run = runner.finish()
    assert run.ending == ("Cancelled", "Terminated")
    assert "killed" in run.log


def test_a_runtime_that_dies_fails_the_run(runner):
    start_hanging(runner)
    os.kill(runtime_process(runner), signal.SIGKILL)
    assert runner.finish().ending == ("Failed", "RuntimeFailed")


def test_a_runtime_that_cannot_start_is_reported_with_its_stderr(runner):
    (runner.root / "tmp").rmdir()
    (runner.root / "tmp").touch()
    run = runner.run("Hello.")
    assert run.ending == ("Failed", "StartFailed")
    assert "ENOTDIR" in run.report.summary


def test_an_unreadable_turn_is_reported(runner):
    runner.turn_file.write_text('{"prompt": "Hello."}')
    runner.launch()
    run = runner.finish()
    assert run.ending == ("Failed", "StartFailed")
    assert "maxTurns" in run.report.summary


def test_an_empty_key_is_reported(runner):
    runner.gateway_environment[names.MODEL_KEY] = "\n"
    run = runner.run("Hello.")
    assert run.ending == ("Failed", "StartFailed")
    assert "ANTHROPIC_API_KEY is empty" in run.report.summary


def test_a_blank_prompt_is_no_success(runner):
    run = runner.run(" \n")
    assert run.ending == ("Failed", "StartFailed")
    assert "run.prompt is blank" in run.report.summary
