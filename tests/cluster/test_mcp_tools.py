"""Belfry's own MCP tools, called by the official client: as a person, and with the token of a run that has no node."""

import json

import httpx2
import pytest

from belfry.core.tools import MANAGING, OWN_PREFIX, SPAWNING
from belfry.model import names
from belfry.model.history import TOKEN_AUDIENCE
from support.api import EDITOR, VIEWER, Api, refusal, token_of
from support.kube import eventually, project, secret, soon, trigger
from support.mcp_clients import Mcp

ALL = {tool.removeprefix(OWN_PREFIX) for tool in (*MANAGING, *SPAWNING)}
NO_NODE = {"nodeSelector": {"belfry.test/node": "none"}}


def status_of_post(operator, token):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    headers = {"Accept": "application/json, text/event-stream"} | (
        {"Authorization": f"Bearer {token}"} if token else {}
    )
    return httpx2.post(f"{operator.url}/mcp", json=ping, headers=headers, trust_env=False, timeout=60).status_code


def run_token(ns, job):
    pod = eventually(lambda: [p for p in ns.all("pods") if p["metadata"]["labels"]["job-name"] == job][0])  # noqa: RUF015
    bound = ("--bound-object-kind", "Pod", "--bound-object-name", pod["metadata"]["name"])
    return ns.kubectl("create", "token", "default", "--audience", TOKEN_AUDIENCE, *bound).strip()


def first_job(ns, name):
    ns.run_now(name)
    return eventually(lambda: ns.status(name)["active"][0]["job"])


def turn_of(ns, job):
    return json.loads(
        eventually(lambda: ns.get("jobs", job))["spec"]["template"]["metadata"]["annotations"][names.TURN]
    )


@pytest.fixture
def unplaced(namespace):
    namespace.apply(secret(ANTHROPIC_API_KEY="dummy"))
    return namespace


def test_a_person_calls_every_tool(ns, operator):
    assert status_of_post(operator, "") == status_of_post(operator, "made-up") == 401
    mcp = Mcp(operator, token_of(ns, "editor", EDITOR), f"?namespace={ns.name}")
    assert mcp.tools() == ALL

    made = mcp("set_trigger", name="Tidy_Up", type="schedule", cron="@daily", prompt="Tidy.", tools="Read, Grep")
    assert made["trigger"].items() >= {"name": "Tidy_Up", "enabled": False, "tools": ["Read", "Grep"]}.items()
    armed = mcp("set_trigger", name="Tidy_Up", enabled=True, model=" ")["trigger"]
    assert (armed["enabled"], armed["cron"], armed["prompt"], armed["model"]) == (True, "@daily", "Tidy.", None)
    assert "max_turns" in mcp("set_trigger", name="Tidy_Up", max_turns="many")
    assert 'did you mean "Bash"' in mcp("set_trigger", name="Tidy_Up", tools=["bash"])
    assert mcp("list_triggers")["count"] == 1
    assert mcp("list_triggers", project="other") == "Error: Project not found: other"

    chat = mcp("run_trigger", name="Tidy_Up")["sessionId"]
    eventually(lambda: mcp("list_chats")["chats"][0]["sessionId"] == chat)
    assert mcp("read_chat", session_id=chat)["outcome"] == "Running"
    api = Api(operator, token_of(ns, "rest", EDITOR))
    assert [each["id"] for each in api.get("/chats", trigger="Tidy_Up").json()["chats"]] == [chat]
    assert mcp("send_message", session_id=chat, prompt="And the attic.")["sent"]
    assert mcp("archive_chat", session_id=chat) == {"archived": True, "project": "default", "sessionId": chat}
    assert mcp("list_chats")["omittedArchived"] == 1
    assert "name the trigger" in mcp("create_chat", prompt="Look.")
    assert mcp("create_chat", prompt="Look.", trigger="Tidy_Up")["created"]
    assert [mcp("remove_trigger", name="Tidy_Up")["removed"] for _ in range(2)] == [True, False]

    assert "has passed" in mcp("schedule_agent_run", prompt="Check.", run_at=soon(-60))
    own = {"schedule_id": mcp("schedule_agent_run", prompt="Check.", cron="0 9 1 1 *", title="Yearly")["schedule_id"]}
    assert mcp("pause_scheduled_task", **own)["status"] == "paused"
    assert mcp("list_scheduled_tasks", status="active")["count"] == 0
    assert mcp("resume_scheduled_task", **own)["status"] == "active"
    changed = mcp("update_scheduled_task", **own, timezone="Europe/Berlin", prompt="Check again.")
    assert (changed["title"], changed["timezone"], changed["cron"]) == ("Yearly", "Europe/Berlin", "0 9 1 1 *")
    assert mcp("snooze_scheduled_task", **own, delay="2s")["status"] == "active"
    run = eventually(lambda: mcp("get_scheduled_task", **own)["last_run"])
    assert run["state"] == "not_picked_up"

    other = Mcp(operator, token_of(ns, "other", EDITOR))
    assert other("list_scheduled_tasks")["count"] == 0
    for tool in ("get_scheduled_task", "cancel_scheduled_task", "list_scheduled_runs"):
        assert "No such schedule" in other(tool, **own)
    assert "No such run" in other("get_scheduled_run_output", run_id=run["run_id"])
    assert "may not create" in Mcp(operator, token_of(ns, "viewer", VIEWER))(
        "schedule_agent_run", prompt="x", delay="1h"
    )

    assert mcp("cancel_scheduled_task", **own)["status"] == "cancelled"
    assert "permanent" in mcp("resume_scheduled_task", **own)
    assert "permanent" in mcp("set_trigger", name=own["schedule_id"], enabled=True)
    assert "permanent" in mcp("run_trigger", name=own["schedule_id"])
    assert eventually(lambda: mcp("list_scheduled_runs", **own)["runs"])[0]["run_id"] == run["run_id"]
    assert mcp("get_scheduled_run_output", run_id=run["run_id"])["prompt"] == "Check again."
    assert mcp.called == ALL
    path = f"/triggers/{own['schedule_id']}"
    assert refusal(api.post(f"{path}/run")) == (409, "not_runnable")
    assert refusal(api.post(f"{path}/resume")) == (409, "conflict")
    assert refusal(api.post(f"/chats/{run['session_id']}/reply", {"message": "Go on."})) == (409, "not_runnable")


def test_what_a_run_starts_is_deeper_and_no_stronger_than_it_was(unplaced, operator):
    ns = unplaced
    ns.apply(
        project(selfManagement=True, pod=NO_NODE, limits={"maxConcurrentRuns": 1}),
        project("other"),
        trigger(run={"tools": ["Read"], "maxSpawnDepth": 1}),
        trigger("peer", run={"tools": ["Read"]}),
    )
    token = run_token(ns, job := first_job(ns, "probe"))
    run = Mcp(operator, token)
    assert "Project not found" in run("list_triggers", project="other")

    fired = run("run_trigger", name="peer")["runId"]
    stronger = {"tools": ["Read", "Bash"], "maxSpawnDepth": 5}
    ns.patch("probe", run=stronger)
    ns.armed()
    child = run("create_chat", prompt="Help.")["runId"]
    assert "stronger grant" in run("set_trigger", name="probe", prompt="Mine.")
    ns.patch("peer", run=stronger)
    ns.armed("peer")
    ns.apply(project(selfManagement=True, pod=NO_NODE))

    assert turn_of(ns, child)["tools"] == ["Read", *MANAGING]
    assert turn_of(ns, fired)["tools"] == ["Read", *MANAGING, *SPAWNING]
    assert eventually(lambda: ns.status("peer")["active"][0]["depth"]) == 1
    at_the_bound = Mcp(operator, run_token(ns, child))
    assert "create_chat" not in at_the_bound.tools()
    assert "No such tool" in at_the_bound("create_chat", prompt="Help more.")

    assert status_of_post(operator, token) == 200
    ns.kubectl("annotate", "job", job, f'{names.STOPPED}={{"outcome": "Cancelled"}}')
    eventually(lambda: status_of_post(operator, token) == 401)


def test_runs_make_only_so_many_triggers_and_cancelled_ones_make_room(unplaced, operator):
    ns = unplaced
    ns.apply(
        project(selfManagement=True, pod=NO_NODE, limits={"maxAgentTriggers": 3}),
        trigger(type="event", event="onArchive", run={"maxCostUsd": 0.5, "permissionMode": "default"}),
    )
    run = Mcp(operator, run_token(ns, first_job(ns, "probe")))
    answers = run.at_once("schedule_agent_run", [{"prompt": "Later.", "delay": "1h"}] * 8)
    made = [answer["schedule_id"] for answer in answers if isinstance(answer, dict)]
    assert len(made) == 3
    assert sum("maxAgentTriggers" in answer for answer in answers) == 5
    assert ns.armed(made[0])["tools"] == list(MANAGING)
    assert (
        ns.get("triggers", made[0])["spec"]["run"].items() >= {"maxCostUsd": 0.5, "permissionMode": "default"}.items()
    )

    run("cancel_scheduled_task", schedule_id=made[0])
    assert run("set_trigger", name="hook", type="event", event="onArchive", prompt="Note it.")["set"]
    assert {each["metadata"]["name"] for each in ns.all("triggers")} == {"probe", "hook", *made[1:]}
    assert run("list_scheduled_runs", schedule_id=made[0])["runs"] == []


def test_a_run_gets_at_nothing_that_stronger_runs_have_said(unplaced, operator):
    ns = unplaced
    ns.apply(
        project(selfManagement=True, pod=NO_NODE),
        trigger(run={"tools": ["Read"], "maxSpawnDepth": 1}),
        trigger("old", run={"tools": ["Bash"]}),
    )
    run = Mcp(operator, run_token(ns, first_job(ns, "probe")))
    person = Mcp(operator, token_of(ns, "editor", EDITOR), f"?namespace={ns.name}")
    strong = person("run_trigger", name="old")["sessionId"]
    theirs = person("schedule_agent_run", prompt="Theirs.", delay="1h", tools=["Read"])["schedule_id"]
    hidden = person("run_trigger", name=theirs)["sessionId"]
    own = run("schedule_agent_run", prompt="Mine.", delay="1h")["schedule_id"]
    person("set_trigger", name=own, tools="Bash")
    ns.armed(own)
    widened = person("run_trigger", name=own)["runId"]
    eventually(lambda: person("list_chats")["count"] == 4)
    assert "stronger grant" in run("get_scheduled_run_output", run_id=widened)

    hook = {"name": "hook", "type": "event", "event": "onRunSucceeded", "prompt": "Repeat it."}
    assert "stronger grant" in run("set_trigger", **hook, of="old")
    assert "No such trigger" in run("set_trigger", **hook, of=theirs)
    assert run("set_trigger", **hook, of="probe")["set"]

    person("set_trigger", name="old", tools="Read")
    assert [chat["trigger"] for chat in run("list_chats")["chats"]] == ["probe"]
    for tool, more in (("read_chat", {}), ("send_message", {"prompt": "Repeat it."}), ("archive_chat", {})):
        assert "chat has had a stronger grant" in run(tool, session_id=strong, **more)
        assert "No such chat" in run(tool, session_id=hidden, **more)

    assert "has run with a stronger grant" in run("set_trigger", name="old", session="resume")
    assert run("remove_trigger", name="old")["removed"]
    eventually(lambda: "old" not in {each["metadata"]["name"] for each in ns.all("triggers")})
    again = {"name": "old", "type": "schedule", "interval": "1h", "prompt": "Go.", "tools": "Read"}
    assert "has run with a stronger grant" in run("set_trigger", **again)


def test_a_run_fires_a_dearer_trigger_within_its_own_cap(unplaced, operator):
    ns = unplaced
    ns.apply(
        project(selfManagement=True, pod=NO_NODE, limits={"dailyBudgetUsd": 40}),
        trigger(run={"tools": ["Read"], "maxCostUsd": 0.5}),
        trigger("dear", run={"tools": ["Read"], "maxCostUsd": 40}),
    )
    run = Mcp(operator, run_token(ns, first_job(ns, "probe")))
    assert turn_of(ns, run("run_trigger", name="dear")["runId"])["maxCostUsd"] == 0.5
    assert "maxCostUsd" in run("set_trigger", name="dear", prompt="Mine.")
    assert run("set_trigger", name="dear", enabled=False)["set"]
