import pytest

from support.api import EDITOR, Api, refusal, token_of
from support.kube import eventually, trigger
from support.script import script


@pytest.fixture
def api(namespace, operator):
    return Api(operator, token_of(namespace, "editor", EDITOR))


def run_of(api, run_id):
    return api.get(f"/runs/{run_id}").json()["run"]


def test_a_run_can_be_cancelled_wherever_it_is(ns, operator, api):
    ns.apply(trigger(spec={"concurrency": {"policy": "queue"}}))
    ns.armed()
    first, second = (api.post("/triggers/probe/run").json() for _ in range(2))
    assert (first["state"], second["state"]) == ("started", "queued")
    reply = eventually(lambda: api.post(f"/chats/{first['sessionId']}/reply", {"message": "Go on."}).json()["runId"])
    going, waiting = first["runId"], [second["runId"], reply]
    assert [run_of(api, each)["state"] for each in (going, *waiting)] == ["pending", "queued", "queued"]
    assert [run["id"] for run in api.get("/runs/queued").json()["runs"]] == waiting
    log = api.get(f"/runs/{going}/log", wait=1).json()
    assert (log["messages"], log["position"], log["ended"]) == ([], 0, False)

    for each in waiting:
        assert api.post(f"/runs/{each}/cancel").json() == {"ok": True, "cancelled": True}
        assert (run_of(api, each)["outcome"], run_of(api, each)["reason"]) == ("Skipped", "Cancelled")
    assert api.post(f"/runs/{going}/cancel").json()["cancelled"]
    eventually(lambda: run_of(api, going)["outcome"] == "Cancelled")
    assert run_of(api, going)["summary"] == f"Cancelled by system:serviceaccount:{ns.name}:editor."
    assert not api.post(f"/runs/{going}/cancel").json()["cancelled"]
    eventually(lambda: api.get("/triggers/runtime").json()["runtime"][0]["lastRun"]["exitReason"] == "cancelled")
    assert (len(ns.jobs()), api.get("/runs/queued").json()["runs"]) == (1, [])

    page = api.get("/runs", trigger="probe", outcome="Skipped", limit=1).json()
    rest = api.get("/runs", trigger="probe", outcome="Skipped", cursor=page["cursor"]).json()
    assert len({run["id"] for run in page["runs"] + rest["runs"]}) == 2
    assert refusal(api.get("/runs/unknown")) == refusal(api.post("/runs/unknown/cancel")) == (404, "not_found")

    events = api.get("/events").json()["events"]
    assert sorted(event["kind"] for event in events) == ["cancelled", "skipped", "skipped", "spawned"]
    assert api.post("/events/ack", {"ids": [event["id"] for event in events[:3]]}).json()["acknowledged"] == 3
    assert api.get("/events").json()["events"] == events[3:]


def test_a_real_run_is_followed_to_its_end(live, api):
    live.apply(trigger(run={"prompt": script({"say": "All is well."}), "tools": ["Read"]}))
    live.armed()
    fired = api.post("/triggers/probe/run").json()
    messages, position = [], 0

    def read_on():
        nonlocal position
        log = api.get(f"/runs/{fired['runId']}/log", position=position, wait=5).json()
        messages.extend((message["role"], message["text"]) for message in log["messages"])
        position = log["position"]
        return log["ended"]

    eventually(read_on, 120)
    assert [role for role, _ in messages] == ["user", "assistant"]
    detail = api.get(f"/runs/{fired['runId']}").json()
    assert detail["output"]["answer"] == messages[-1][1] == "All is well."
    assert (detail["run"]["sessionId"], detail["transcriptComplete"]) == (fired["sessionId"], True)
    days = api.get("/costs", days=3).json()["days"]
    assert (len(days), sum(day["runs"] for day in days)) == (3, 1)
    assert sum(day["usd"] for day in days) == pytest.approx(detail["run"]["costUsd"], abs=1e-6)
