from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx2
import pytest

from belfry.formats.object_names import object_name
from support.api import EDITOR, LISTER, VIEWER, Api, refusal, token_of
from support.kube import Namespace, config_map, eventually, kubectl, project, soon, trigger

HOURLY = {"trigger": {"type": "schedule", "interval": "1h"}, "run": {"prompt": "Say hello."}}
HOOK = {"trigger": {"type": "event", "on": "onArchive"}, "run": {"prompt": "Tidy."}}


@pytest.fixture
def api(ns, operator):
    ns.apply(project())
    api = Api(operator, token_of(ns, "editor", EDITOR))
    eventually(lambda: api.get("/triggers").status_code == 200)
    return api


def put(api, name, body):
    return api.request("PUT", f"/triggers/{name}", json=body)


def test_the_six_routes_speak_as_paddocks_do(ns, operator, api):
    dto = put(api, "Tidy_Up", HOOK | {"colour": "red"}).json()["trigger"]
    run = {"prompt": "Tidy.", "session": "new", "tools": []}
    assert dto == HOOK | {"name": "Tidy_Up", "agentName": "trigger-default-Tidy_Up", "run": run, "enabled": False}
    assert api.get("/triggers/Tidy_Up").json() == put(api, "Tidy_Up", dto).json() == {"trigger": dto}
    assert ns.get("triggers", object_name("Tidy_Up"))["spec"]["trigger"] == {"type": "event", "event": "onArchive"}

    ours = {"trigger": {"type": "schedule", "cron": "0 9 * * *", "timeZone": "Europe/Berlin"}, "enabled": True}
    daily = put(api, "daily", HOURLY | ours | {"concurrency": {"policy": "skip"}}).json()["trigger"]
    assert put(api, "daily", daily).json()["trigger"] == daily == daily | ours
    listing = api.get("/../../root/triggers").json()
    assert len(listing.pop("grantableTools")) == 19
    kinds = {"events": ["onArchive", "afterTurn"], "triggerTypes": ["schedule", "event", "webhook"]}
    assert listing == {"triggers": [daily, dto]} | kinds
    first = api.get("/triggers", limit=1).json()
    second = api.get("/triggers", limit=1, cursor=first["cursor"]).json()
    assert (first["triggers"], second["triggers"], "cursor" in second) == ([daily], [dto], False)

    coming = ns.armed("daily")["nextFireTime"].replace("Z", ".000Z")
    at_rest = {"running": False, "nextRunAt": None, "scheduleStatus": None, "lastError": None, "lastRun": None}
    runtime = [
        at_rest | {"name": "daily", "type": "schedule", "nextRunAt": coming, "scheduleStatus": "idle"},
        at_rest | {"name": "Tidy_Up", "type": "event"},
    ]
    eventually(lambda: api.get("/triggers/runtime").json() == {"runtime": runtime})
    assert api.get("/triggers/daily/status").json()["condition"] == "at 09:00, every day (Europe/Berlin)"

    ran = api.post("/triggers/daily/run")
    assert (ran.status_code, ran.json()["ok"], ran.json()["name"]) == (202, True, "daily")
    going = eventually(lambda: api.get("/triggers/runtime").json()["runtime"][0]["lastRun"])
    assert (going["jobId"], going["sessionId"]) == (ran.json()["runId"], ran.json()["sessionId"])
    assert refusal(again := api.post("/triggers/daily/run")) == (502, "trigger_failed")
    assert "PreviousRunActive" in again.json()["error"]
    put(api, "curator", HOOK | {"trigger": {"type": "event", "on": "afterTurn"}})
    assert refusal(api.post("/triggers/curator/run")) == (409, "not_runnable")

    for removed in (True, False):
        assert api.request("DELETE", "/triggers/Tidy_Up").json() == {"ok": True, "name": "Tidy_Up", "removed": removed}
    missing = {"error": "No such trigger: Tidy_Up", "code": "not_found"}
    assert api.get("/triggers/Tidy_Up").json() == api.post("/triggers/Tidy_Up/run").json() == missing

    nowhere = "/../absent/triggers"
    errors = [
        api.request("PUT", f"{nowhere}/{name}", json=body).json()["error"]
        for name, body in (("a b", {}), ("a", {}), ("a", HOURLY))
    ]
    assert errors == ["Invalid trigger name: a b", "Invalid trigger definition", "Project not found: absent"]
    assert put(api, "x" * 65, HOURLY).json()["error"].startswith("Invalid trigger name")
    beyond = put(api, "a", HOURLY | {"run": {"prompt": "Go.", "permissionMode": "bypassPermissions"}})
    assert beyond.json()["detail"].startswith("spec.run.permissionMode: bypassPermissions needs a Project with")


def test_what_another_owns_can_be_held_and_run_but_not_changed(ns, api):
    flux = {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}
    written = "triggers:\n  Filed:\n    trigger: {type: schedule, interval: 1h}\n    run: {prompt: Hello.}\n"
    theirs = trigger("theirs", spec={"project": "other"})
    ns.apply(trigger("synced", metadata=flux), theirs, config_map({"project.yaml": written}))
    eventually(lambda: len(api.get("/triggers").json()["triggers"]) == 2)

    for name, source in (("synced", 'the Flux Kustomization "apps"'), ("Filed", 'the ConfigMap "files"')):
        for answer in (put(api, name, HOURLY), api.request("DELETE", f"/triggers/{name}")):
            assert refusal(answer) == (409, "managed")
            assert source in answer.json()["error"]
        assert api.post(f"/triggers/{name}/pause").json()["trigger"]["paused"]
        assert "snoozedUntil" in api.post(f"/triggers/{name}/snooze", {"until": soon(9000)}).json()["trigger"]
        assert api.post(f"/triggers/{name}/run").json()["state"] == "started"
        assert not api.post(f"/triggers/{name}/resume").json()["trigger"].keys() & {"paused", "snoozedUntil"}
    assert refusal(api.post("/triggers/synced/snooze", {"until": soon(-5)})) == (400, "invalid")

    assert refusal(put(api, "theirs", HOURLY)) == (409, "conflict")
    assert refusal(api.get("/triggers/theirs")) == refusal(api.post("/triggers/theirs/run")) == (404, "not_found")
    assert api.request("DELETE", "/triggers/theirs").json()["removed"] is False
    assert ns.get("triggers", "theirs")["spec"] == theirs["spec"]


def test_requests_at_the_same_moment_each_fire_once(ns, api):
    with ThreadPoolExecutor(8) as pool:
        made = pool.map(lambda _: put(api, "probe", HOURLY | {"concurrency": {"policy": "allow"}}), range(8))
        assert {answer.status_code for answer in made} == {200}
        ids = list(pool.map(lambda _: api.post("/triggers/probe/run").json()["runId"], range(8)))
    assert len(set(ids)) == 8
    eventually(lambda: sorted(job["metadata"]["name"] for job in ns.jobs()) == sorted(ids))


def test_every_route_is_held_to_rbac(ns, operator, api):
    put(api, "probe", HOURLY)
    run_id = api.post("/triggers/probe/run").json()["runId"]
    eventually(lambda: ns.status()["active"])
    before = ns.get("triggers", "probe")
    elsewhere = Namespace(f"test-{uuid4().hex[:8]}")
    kubectl("create", "namespace", elsewhere.name)
    try:
        tokens = "", token_of(elsewhere, "stranger", EDITOR), token_of(ns, "viewer", VIEWER)
        chat = eventually(lambda: api.get("/chats").json()["chats"][0]["id"])
        body = HOURLY | {"until": soon(60), "ids": [1], "message": "Go on.", "sessionIds": [chat]}
        paths = api.get("/../../../openapi.json").json()["paths"]
        calls = [(method.upper(), path) for path in paths for method in paths[path]]
        assert len(calls) >= 24
        with httpx2.Client(base_url=operator.url, params={"namespace": ns.name}, trust_env=False) as http:
            for method, path in calls:
                url = path.format(slug="default", name="probe", run=run_id, chat=chat)
                nobody, stranger, viewer = (
                    http.request(method, url, json=body, headers={"Authorization": f"Bearer {token}".strip()})
                    for token in tokens
                )
                assert refusal(nobody) == (401, "unauthenticated"), url
                hidden = {"error": "Project not found: default", "code": "not_found"}
                assert stranger.json() == ({"projects": []} if path == "/api/projects" else hidden), url
                assert viewer.status_code == (200 if method == "GET" else 403), url
    finally:
        kubectl("delete", "namespace", elsewhere.name, "--wait=false")
    after = ns.get("triggers", "probe")
    assert (after["spec"], after["metadata"]["annotations"]) == (before["spec"], before["metadata"]["annotations"])
    seen = {"namespace": ns.name, "slug": "default", "triggers": 1, "declared": True}
    assert api.get("/../../projects").json() == {"projects": [seen]}

    only_probe = LISTER[0] | {"verbs": ["patch"], "resourceNames": ["probe"]}
    tender = Api(operator, token_of(ns, "tender", [*LISTER, only_probe]))
    assert put(tender, "probe", HOURLY).status_code == 200
    refused = put(tender, "new", HOURLY), tender.get(f"/runs/{run_id}"), tender.get(f"/runs/{run_id}/log")
    assert set(map(refusal, refused)) == {(403, "forbidden")}
