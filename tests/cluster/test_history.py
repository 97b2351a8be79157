import json
import urllib.error
import urllib.request

import pytest

from support.databases import PostgreSQL
from support.history import stored
from support.kube import eventually, manifest, project, soon, trigger
from support.model import user_texts
from support.script import call, script


def runs(operator, ns, **options):
    return stored(operator, "runs", ns.name, "default", **options).items


def test_a_run_is_kept_whole(live, operator):
    prompt = script(call("Bash", command="true"), call("Glob", pattern="*"), {"say": "Long. " * 1000})
    live.apply(trigger(run={"prompt": prompt, "tools": ["Glob"]}))
    last = live.run()
    run = eventually(
        lambda: (run := stored(operator, "run", live.name, last["job"])).record.outcome == "Succeeded" and run
    )
    assert (run.record.prompt, run.record.cause, run.record.tools) == (prompt, "request", ["Glob"])
    assert (run.result.answer.count("Long."), run.result.refused_calls[0].tool) == (1000, "Bash")
    assert "Glob" in run.result.turn_summary
    assert run.record.cost_usd == last["costUsd"] == live.status()["spent"]["usd"] > 0
    assert run.record.usage.output_tokens > 0
    assert run.transcript_complete
    assert "Long." in json.dumps(stored(operator, "transcript", live.name, last["job"]).entries)


def test_the_third_run_of_a_resumed_trigger_sees_the_first_two_across_a_restart(live, operator, model):
    costs = []
    for word in ("one", "two", "three"):
        prompt = f"{live.name}-{word}\n" + script({"say": f"Said {word}.", "usage": {"input_tokens": 1000}})
        live.apply(trigger(run={"prompt": prompt, "session": "resume", "tools": ["Read"]}))
        costs.append(live.run()["costUsd"])
        if word == "two":
            operator.kill()
            operator.start()
    (request,) = model.requests(f"{live.name}-three")
    prompts = [text.split("\n")[0] for text in user_texts(request) if text.startswith(live.name)]
    assert prompts == [f"{live.name}-{word}" for word in ("one", "two", "three")]
    assert "Said two." in json.dumps(request["body"]["messages"][:-1])
    assert costs[2] < 1.5 * costs[0]


def test_the_transcript_arrives_though_the_operator_restarts_as_the_run_ends(live, operator, model):
    live.apply(trigger(run={"prompt": f"{live.name}\n" + script({"sleep": 1, "say": "Done."}), "tools": ["Read"]}))
    live.run_now()
    eventually(lambda: model.requests(live.name), 120)
    operator.kill()
    eventually(lambda: "terminated" in live.all("pods")[0]["status"]["containerStatuses"][0]["state"])
    operator.start()
    job = live.last_run()["job"]
    eventually(lambda: stored(operator, "run", live.name, job).transcript_complete)


def test_twenty_due_at_once_against_a_budget_for_three(ns, operator):
    due = soon(10)
    ns.apply(
        project(limits={"dailyBudgetUsd": 3}), *(trigger(f"t{n}", runAt=due, run={"maxCostUsd": 1}) for n in range(20))
    )
    kept = eventually(lambda: len(found := runs(operator, ns)) == 20 and found)
    assert (
        sorted((run.outcome, run.reason) for run in kept) == [("Running", None)] * 3 + [("Skipped", "OverBudget")] * 17
    )
    assert len(ns.all("jobs")) == 3


def test_a_run_stops_at_its_cap_and_deleting_the_trigger_gives_nothing_back(live, operator):
    steps = script(*[call("Glob", pattern="*") | {"usage": {"output_tokens": 1000}}] * 25)
    written = trigger(run={"prompt": steps, "tools": ["Glob"], "maxCostUsd": 0.2})
    live.apply(project(limits={"dailyBudgetUsd": 0.25}), written)
    run = live.run()
    assert run["reason"] == "CostLimit"
    assert 0.05 < run["costUsd"] <= 0.2 + 0.03  # the scripted model does not heed max_tokens
    eventually(lambda: runs(operator, live, outcome="Failed"))
    live.kubectl("delete", "btrig", "probe")
    operator.kill()
    operator.start()
    live.apply(written)
    live.run_now()
    assert eventually(lambda: live.status()["lastSkip"])["reason"] == "OverBudget"


def test_a_run_whose_trigger_is_deleted_ends_in_a_record_even_while_the_operator_is_down(ns, operator):
    ns.apply(trigger("watched"), trigger("unwatched"))
    ns.run_now("watched"), ns.run_now("unwatched")
    eventually(lambda: len(runs(operator, ns)) == 2)
    ns.kubectl("delete", "btrig", "watched")
    eventually(lambda: runs(operator, ns, outcome="Lost"))
    operator.kill()
    ns.kubectl("delete", "btrig", "unwatched")
    ns.kubectl("delete", "jobs", "--all")
    operator.start()
    eventually(lambda: len(runs(operator, ns, outcome="Lost")) == 2)


def test_with_the_database_down_schedules_fire_and_results_are_stored_later(live, stopped_operator):
    operator = stopped_operator
    with PostgreSQL() as database:
        operator.environment["BELFRY_DATABASE_URL"] = database.new_database()
        database.stop()
        operator.start()
        live.apply(trigger(runAt=soon(8), run={"prompt": script({"say": "Unrecorded."}), "tools": ["Read"]}))
        assert live.last_run()["summary"] == "Unrecorded."
        operator.kill()
        operator.start()
        database.start()
        (run,) = eventually(lambda: runs(operator, live, outcome="Succeeded"))
        assert (run.summary, run.cause) == ("Unrecorded.", "schedule")
        assert not stored(operator, "run", live.name, run.id).transcript_complete
        operator.kill()


@pytest.mark.parametrize("audience", [None, "https://kubernetes.default.svc", "belfry.dev/run"])
def test_only_the_pod_of_a_run_may_call_the_gateways_routes(ns, operator, audience):
    ns.apply(manifest("ServiceAccount", "someone"))
    token = ns.kubectl("create", "token", "someone", "--audience", audience).strip() if audience else ""
    request = urllib.request.Request(f"{operator.url}/run/claim", b"", {"Authorization": f"Bearer {token}"})
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(request)
