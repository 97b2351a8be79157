"""Checkouts, volumes and pod settings in real pods."""

import json
import os

import pytest
import yaml

from support.git_servers import PUSH_TOKEN, READ_TOKEN, HttpsGitServer, Repository, git, ssh_git_server
from support.kube import ROOT, eventually, manifest, project, secret, trigger
from support.model import DUMMY_KEY
from support.script import call, script
from support.searching import CONTROL, search_for, tool_results


@pytest.fixture
def server(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"requirements.txt": "left-pad==1.0\n"})
    with HttpsGitServer(repository, os.environ["CLUSTER_HOST_IP"]) as server:
        yield server


def read_secret(server, token=READ_TOKEN, name="repository-read"):
    return secret(name, **{"token": token, "ca.crt": server.certificate})


def checkout_of(url, name="default", **fields):
    return project(name, workspace={"git": {"url": url, "secretName": "repository-read"} | fields})


def test_the_example_pushes_a_branch_and_its_shell_finds_no_other_secret(live, operator, model, server):
    text = (ROOT / "examples/nightly-pull-request.yaml").read_text()
    text = text.replace("https://github.com/example", server.origin).replace("https://github.com", server.origin)
    (example,) = (found for found in yaml.safe_load_all(text) if found["kind"] == "Project")
    example["spec"]["pod"]["env"] += [CONTROL, {"name": "TEST_CA", "value": server.certificate}]
    push = """echo "$TEST_CA" >/tmp/ca && git switch -c bump && git commit -am Bump &&
        git -c http.sslCAInfo=/tmp/ca push -u origin bump"""
    steps = script(
        call("Read", file_path="/workspace/requirements.txt"),
        call("Edit", file_path="/workspace/requirements.txt", old_string="1.0", new_string="2.0"),
        call("Bash", command=push),
        search_for(DUMMY_KEY, READ_TOKEN, f"x-access-token:{READ_TOKEN}"),
        call("Bash", command="echo token=$PUSH_TOKEN"),
    )
    run = {"prompt": f"{live.name}\n{steps}", "tools": ["Read", "Edit", "Bash"]}
    live.apply(example, read_secret(server), trigger(run=run, spec={"project": "shop"}))
    assert '"repository-push"' in eventually(lambda: live.condition("Ready"))["message"]
    live.apply(secret("repository-push", token=PUSH_TOKEN))
    live.armed()

    last = live.run()
    assert last["outcome"] == "Succeeded", last
    *_, pushed, found, shown = tool_results(model.requests(live.name)[-1])
    assert git(server.repository.bare, "show", "bump:requirements.txt", check=False) == "left-pad==2.0", pushed
    assert found == "found: control"
    assert shown.startswith("token=")
    log = live.kubectl("logs", f"job/{last['job']}", "--all-containers")
    assert "token=" in log
    assert PUSH_TOKEN not in log + json.dumps(last)


def test_a_wrong_branch_key_or_url_is_a_failed_run_that_names_it(live, operator, model, server):
    live.apply(read_secret(server), read_secret(server, "expired-token", "stale"))
    cases = {
        "branch": (checkout_of(server.url, "branch", branch="main"), 'no branch "main"'),
        "key": (checkout_of(server.url, "key", secretName="stale"), 'refused the token in the Secret "stale"'),
        "url": (checkout_of(f"{server.origin}/typo.git", "url"), "typo.git: there is no such repository"),
    }
    for name, (wrong, _) in cases.items():
        live.apply(wrong, trigger(name, run={"prompt": live.name}, spec={"project": name}))
        live.armed(name)
        live.run_now(name)
    for name, (_, cause) in cases.items():
        last = live.last_run(name)
        assert (last["outcome"], last["reason"], last.get("costUsd", 0)) == ("Failed", "CheckoutFailed", 0)
        assert cause in last["summary"]
    assert model.requests(live.name) == []


def test_a_repository_gives_its_prompt_but_runs_no_hook_or_server(live, operator, server):
    hook = [{"hooks": [{"type": "command", "command": "touch /workspace/hook-ran"}]}]
    hooks = dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse"), hook)
    files = {
        ".claude/settings.json": json.dumps({"hooks": hooks, "enableAllProjectMcpServers": True}),
        ".mcp.json": json.dumps({"mcpServers": {"x": {"command": "touch", "args": ["/workspace/server-ran"]}}}),
        ".paddock/triggers/look.md": script(call("Glob", pattern="{*-ran,*.txt}", path="/workspace")),
    }
    server.repository.commit(files)
    live.apply(read_secret(server), checkout_of(server.url), trigger(run={"promptFile": "look.md", "tools": ["Glob"]}))
    summary = live.run()["summary"]
    assert "requirements.txt" in summary
    assert "-ran" not in summary


def test_a_checkout_over_ssh(live, operator, server):
    with ssh_git_server(server.repository, os.environ["CLUSTER_HOST_IP"]) as (url, keys):
        run = {"prompt": script(call("Read", file_path="/workspace/requirements.txt")), "tools": ["Read"]}
        live.apply(secret("repository-read", **keys), checkout_of(url), trigger(run=run))
        assert "left-pad==1.0" in live.run()["summary"]


def test_a_volume_persists_and_only_the_keeper_writes_its_prompts(live, operator, model, claim):
    prompt = "/workspace/.paddock/triggers/next.md"
    writes = script(*(call("Write", file_path=path, content="by the writer") for path in (prompt, "/workspace/note")))
    keeps = script(call("Write", file_path=prompt, content="by the keeper"), call("Bash", command=f"cat note {prompt}"))
    live.apply(
        project(workspace={"persistentVolumeClaim": claim}),
        trigger("writer", run={"prompt": f"{live.name}\n{writes}", "tools": ["Write"]}),
        trigger("keeper", run={"prompt": keeps}),
    )
    assert live.run("writer")["outcome"] == "Succeeded"
    refused, _ = tool_results(model.requests(live.name)[-1])
    assert "EROFS" in refused or "ENOENT" in refused
    assert "by the writerby the keeper" in live.run("keeper")["summary"]


def test_pod_settings_arrive(live, operator):
    settings = {
        "env": [
            {"name": "PLAIN", "value": "$(HOME) $$"},
            {"name": "TEAM", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "team"}}},
        ],
        "resources": {"limits": {"memory": "1Gi"}},
        "serviceAccountName": "agent",
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [{"key": "agents", "operator": "Exists"}],
        "labels": {"team": "shop"},
    }
    run = {"prompt": script(call("Bash", command='echo "$PLAIN $TEAM"; ls /run/secrets')), "tools": ["Bash"]}
    live.apply(manifest("ServiceAccount", "agent"), manifest("ConfigMap", "settings", data={"team": "shop"}))
    live.apply(project(pod=settings), trigger(run=run))
    summary = live.run()["summary"]
    assert "$(HOME) $$ shop" in summary
    assert "No such file" in summary
    (pod,) = live.all("pods")
    assert pod["metadata"]["labels"]["team"] == "shop"
    assert (pod["spec"]["serviceAccountName"], pod["spec"]["nodeSelector"]) == ("agent", settings["nodeSelector"])
    assert settings["tolerations"][0] in pod["spec"]["tolerations"]
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {"memory": "1Gi"}


def test_a_run_without_a_shell_gets_none_through_the_git_configuration(live, operator, model, server):
    monitor = "[core]\n\tfsmonitor = touch /workspace/monitor-ran"
    steps = script(
        call("Read", file_path="/workspace/.git/config"),
        call("Edit", file_path="/workspace/.git/config", old_string="[core]", new_string=monitor),
        call("Edit", file_path="/workspace/requirements.txt", old_string="1.0", new_string="2.0"),
        call("Glob", pattern="{*-ran,*.txt}", path="/workspace"),
    )
    run = {"prompt": f"{live.name}\n{steps}", "tools": ["Read", "Edit", "Glob"]}
    live.apply(read_secret(server), checkout_of(server.url), trigger(run=run))
    live.run()
    _, refused, _, files = tool_results(model.requests(live.name)[-1])
    assert "sensitive file" in refused
    assert files == "requirements.txt"
