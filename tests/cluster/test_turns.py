"""The real agent runtime in real pods."""

import json

import pytest

from support.kube import eventually, manifest, project, trigger
from support.model import DUMMY_KEY, offered, user_texts
from support.script import call, script


def run_once(live, **run):
    live.apply(trigger(run=run))
    return live.run()


@pytest.mark.parametrize("mode", ["default", "acceptEdits", "bypassPermissions", "plan"])
def test_a_run_has_exactly_its_tools(live, operator, model, mode):
    live.apply(project(limits={"allowBypassPermissions": True}))
    steps = script(
        call("Bash", command="echo planted > /workspace/by-bash"),
        call("Write", file_path="/workspace/by-write", content="planted"),
        call("Grep", pattern="planted", path="/workspace"),
    )
    run = run_once(live, prompt=f"{live.name}\n{steps}", tools=["Read", "Grep"], permissionMode=mode)
    assert (run["outcome"], run["refusedTools"]) == ("Succeeded", ["Bash", "Write"])
    assert "No files found" in run["summary"]
    assert run["costUsd"] > 0
    assert [offered(request) for request in model.requests(live.name)] == [["Grep", "Read"]] * 4


@pytest.mark.parametrize("start", ["/context", "@/etc/passwd"])
def test_a_prompt_arrives_as_typed(live, operator, model, start):
    prompt = f'{start} $(ANTHROPIC_API_KEY) @/etc/passwd $$(HOME) {{{{ x }}}} "\\n" é🔔\r\n\t{live.name}'
    assert run_once(live, prompt=prompt, tools=["Read"], model="haiku")["outcome"] == "Succeeded"
    (request,) = model.requests(live.name)
    assert prompt in user_texts(request)
    assert "haiku" in request["body"]["model"]
    assert DUMMY_KEY not in json.dumps(request["body"])
    assert "root:x:0" not in json.dumps(request["body"])


@pytest.mark.parametrize(
    ("run", "reason", "cause"),
    [
        ({"prompt": script({"status": 401})}, "ModelError", "401"),
        ({"prompt": script({"sleep": 100, "say": "Late."}), "timeout": "3s"}, "Timeout", "3"),
        ({"prompt": script(*[call("Glob", pattern="*")] * 5), "maxTurns": 2}, "MaxTurns", "2"),
    ],
)
def test_a_failed_run_shows_its_cause_and_leaves_the_trigger_ready(live, operator, run, reason, cause):
    last = run_once(live, **run)
    assert (last["outcome"], last["reason"]) == ("Failed", reason)
    assert cause in last["summary"]
    assert live.condition("Ready")["status"] == "True"
    eventually(lambda: live.events("RunFailed"))


def test_a_prompt_file_is_read_afresh_and_its_absence_shows(live, operator):
    live.apply(trigger(run={"promptFile": "task.md", "promptsFrom": "prompts", "tools": ["Read"]}))
    assert eventually(lambda: live.condition("Ready"))["reason"] == "PromptMissing"
    for answer in ("First.", "Second."):
        live.apply(manifest("ConfigMap", "prompts", data={"task.md": script({"say": answer})}))
        live.armed()
        assert live.run()["summary"] == answer
    live.patch("probe", run={"promptsFrom": None})
    run = live.run()
    assert (run["outcome"], run["reason"]) == ("Failed", "PromptFileUnusable")
    assert "task.md" in run["summary"]


def test_replace_starts_the_new_run_after_the_old_pod_has_ended(live, operator, model):
    slow = f"{live.name}\n" + script({"sleep": 100, "say": "Late."})
    live.apply(trigger(run={"prompt": slow}, spec={"concurrency": {"policy": "replace"}}))
    live.run_now()
    eventually(lambda: model.requests(live.name), 120)
    live.patch("probe", run={"prompt": script({"say": "Quick."})})
    live.run_now()
    eventually(lambda: live.status()["lastRun"]["summary"] == "Quick.", 120)
    (cancelled,) = eventually(lambda: live.events("RunCancelled"))
    assert "Replaced" in cancelled["message"]
    old, new = live.jobs()
    assert new["metadata"]["creationTimestamp"] >= cancelled["firstTimestamp"]
    assert old["metadata"]["name"] in cancelled["message"]
