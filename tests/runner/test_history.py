"""What is kept of a run, and what the next run of its session sees. Each run has a HOME of its own, as in a pod."""

import json
from itertools import count

import pytest

from belfry.core.sessions import fresh_session_id, resumed_session_id
from belfry.model.history import CLAIM_ROUTE
from belfry.runner.transcript import RESTART, SUBPATH
from support.runner import LocalRunner
from support.script import call, script

SESSION = resumed_session_id("team", "default", "heartbeat")


@pytest.fixture
def resume(tmp_path, model, operator):
    numbers = count()

    def run(prompt, **fields):
        runner = LocalRunner(tmp_path / str(next(numbers)), model)
        runner.setup = operator.setup
        try:
            return runner.run(prompt, session_id=SESSION, **fields)
        finally:
            runner.stop()

    return run


def last_messages(run):
    return json.dumps(run.requests[-1]["body"]["messages"])


def test_a_run_keeps_its_transcript_and_result_without_secrets(runner, operator):
    secret = 'first/line+of "it"\nsecond-line-of-it'
    runner.setup, runner.environment["PUSH_TOKEN"] = operator.setup, secret
    show = call("Bash", command='printf "%0290d" 0; echo "$PUSH_TOKEN"; printf %s "$PUSH_TOKEN" | base64')
    helper = call("Agent", description="test", prompt="Hello.", run_in_background=False)
    prompt = script(show, helper, call("Write", content=secret), {"say": "x" * 990 + secret + "y" * 5000})
    run = runner.run(prompt, tools=["Bash", "Task"], secret_variables=["PUSH_TOKEN"])
    (result,) = operator.results
    assert result.answer == "x" * 990 + "[redacted]" + "y" * 5000
    assert result.turn_summary.endswith("turns; called Bash (1), Agent (1), Write (1)")
    assert [refused.wire() for refused in result.refused_calls] == [
        {"tool": "Write", "input": '{"content": "[redacted]"}'}
    ]
    assert (result.entry_count, result.entries_dropped) == (len(operator.entries), False)
    assert result.cost_usd == run.report.cost_usd == run.statement.cost_usd
    assert operator.entries[0]["sessionId"] == fresh_session_id("team", runner.root.name)
    assert any(SUBPATH in entry for entry in operator.entries)
    assert "y" * 5000 in json.dumps([entry for entry in operator.entries if entry["type"] == "assistant"][-1])
    kept = f"{run.log}{run.report}{result}{operator.entries}"
    assert not [piece for piece in ("first/l", "second-l", "Zmlyc3Qv") if piece in kept]


def test_the_third_run_sees_the_first_two_with_its_own_grant_and_cost(resume, operator):
    usage = {"usage": {"input_tokens": 1000, "output_tokens": 100}}
    resume(script({"say": "Alpha."} | usage), tools=["Bash"])
    resume(script({"say": "Beta."} | usage), tools=["Bash"])
    third = resume(script({"say": "Gamma."} | usage), tools=["Read"])
    messages = third.requests[-1]["body"]["messages"]
    assert [message["content"][0]["text"] for message in messages if message["role"] == "assistant"] == [
        "Alpha.",
        "Beta.",
    ]
    assert [tool["name"] for tool in third.requests[-1]["body"]["tools"]] == ["Read"]
    assert (third.report.cost_usd, third.report.note) == (0.006, None)
    uuids = [entry["uuid"] for entry in operator.entries if "uuid" in entry]
    assert len(uuids) == len(set(uuids))
    assert sum(result.entry_count for result in operator.results) == len(operator.entries)


def test_a_summary_starts_the_session_anew_and_stays_in_it(resume, operator):
    operator.summary = "The bell was mended."
    first = resume(script({"say": "Alpha."}))
    assert "from a summary" in first.report.note
    assert (first.report.summary, operator.results[0].prompt) == ("Alpha.", script({"say": "Alpha."}))
    assert "The bell was mended." in last_messages(first)
    operator.summary = None
    second = last_messages(resume("Hello."))
    assert "The bell was mended." in second
    assert "Alpha." in second


def test_history_that_cannot_be_resumed_is_left_behind(resume, operator):
    operator.entries = [{"type": "nonsense"}]
    first = resume(script({"say": "Alpha."}))
    assert first.ending == ("Succeeded", None)
    assert "could not be resumed" in first.report.note
    second = resume("Hello.")
    assert second.report.note is None
    assert "Alpha." in last_messages(second)


def test_an_error_that_is_not_the_historys_fault_keeps_the_history(resume, operator):
    resume(script({"say": "Alpha."}))
    assert resume(script({"status": 400})).ending == ("Failed", "ModelError")
    assert RESTART not in operator.entries


def test_a_second_pod_starts_no_runtime(resume, operator):
    operator.granted, operator.failures = False, {CLAIM_ROUTE: [503]}
    run = resume("Hello.")
    assert run.ending == ("Cancelled", "AlreadyClaimed")
    assert not run.requests
