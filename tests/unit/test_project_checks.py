"""What is wrong with a Project, and what it needs to find in its namespace."""

import pytest

from belfry.core.needs import needs
from belfry.core.project_checks import project_problems
from belfry.core.resources import Project, Trigger
from belfry.model.project import ProjectSpec
from support.kube import trigger

URL = "https://example.com/mcp"
REF = {"name": "keys", "key": "notes"}


def git(url="https://example.com/shop.git", **fields):
    return {"workspace": {"git": {"url": url, **fields}}}


def server(name="notes", **fields):
    return {"mcpServers": {name: fields}}


def pod(**fields):
    return {"pod": fields}


def problems(spec):
    return list(map(str, project_problems(ProjectSpec.model_validate(spec))))


@pytest.mark.parametrize(
    "spec",
    [
        git("git@github.com:example/shop.git", secretName="key", branch="release/1.0"),
        git("ssh://git@[2001:db8::1]:2222/shop.git", secretName="key"),
        server("my-notes_2", type="http", url=f"{URL}?team=a", secretHeaders={"Authorization": REF}),
        server(command="npx", secretEnv={"ANTHROPIC_API_KEY": REF}) | {"keeper": {"tools": ["mcp__notes__*"]}},
        {"keeper": {"tools": ["mcp__playwright__*"]}},
        pod(resources={"requests": {"cpu": "500m", "memory": "1e9"}, "limits": {"cpu": 1, "memory": "1.5Gi"}}),
        pod(labels={"example.com/team": "shop", "empty": ""}, tolerations=[{"operator": "Exists"}]),
    ],
)
def test_a_sound_project(spec):
    assert problems(spec) == []


@pytest.mark.parametrize(
    ("spec", "start"),
    [
        (git("https://me:hunter2@example.com/shop"), "workspace.git.url: holds credentials"),
        (git("ssh://me:hunter2@example.com/shop"), "workspace.git.url: is no URL"),
        (git("git@-oProxyCommand=x:shop"), "workspace.git.url: is no URL"),
        (git("github.com/example/shop"), "workspace.git.url: is no URL"),
        (git("https://example.com:port/shop"), "workspace.git.url: has no usable host"),
        (git("https://example.com/shop\n"), "workspace.git.url: holds a space or a line break"),
        (git("git@example.com:shop"), "workspace.git.secretName: an SSH URL needs"),
        (git(branch="a..b"), 'workspace.git.branch: "a..b" cannot'),
        (git(branch=""), "workspace.git.branch: names no branch"),
        (server("belfry", url=URL), 'mcpServers.belfry: "belfry" is the name'),
        (server("a__b", url=URL), "mcpServers.a__b: cannot be part"),
        (server(url="ws://example.com"), "mcpServers.notes.url: has to start"),
        (server(url=URL, type="stdio"), "mcpServers.notes.type: a server with a url"),
        (server(url=URL, secretEnv={"A": REF}), "mcpServers.notes.secretEnv: has no effect"),
        (server(url=URL, headers={"A b": ""}), "mcpServers.notes.headers.A b: cannot be"),
        (server(url=URL, headers={"A": "${KEY}"}), "mcpServers.notes.headers.A: ${...} is not expanded"),
        (server(url=URL, headers={"A": ""}, secretHeaders={"a": REF}), "mcpServers.notes.secretHeaders.a: is given"),
        (server(command="npx notes"), 'mcpServers.notes.command: "npx notes" is not one program'),
        (server(command="npx", env={"1A": ""}), "mcpServers.notes.env.1A: cannot be"),
        ({"keeper": {"tools": ["mcp__gone__*"]}}, 'keeper.tools[0]: there is no MCP server "gone"'),
        (pod(env=[{"name": "ANTHROPIC_BASE_URL"}]), "pod.env[0].name: ANTHROPIC_BASE_URL would go round"),
        (pod(env=[{"name": "BELFRY_TURN_FILE"}]), "pod.env[0].name: BELFRY_TURN_FILE is reserved"),
        (pod(labels={"belfry.dev/trigger": "x"}), "pod.labels.belfry.dev/trigger: is reserved"),
        (pod(nodeSelector={"disk": "very fast"}), 'pod.nodeSelector.disk: "very fast" cannot'),
        (pod(tolerations=[{"effect": "NoSchedule"}]), "pod.tolerations[0].key: is missing"),
        (pod(resources={"limits": {"memory": "2GB"}}), 'pod.resources.limits.memory: "2GB" is no quantity'),
        (pod(resources={"limits": {"memory": "512m"}}), "pod.resources.limits.memory: 512m is less than"),
        (pod(resources={"requests": {"cpu": 2}, "limits": {"cpu": "900m"}}), "pod.resources.requests.cpu: 2 is above"),
    ],
)
def test_a_fault_has_its_path_and_quotes_no_password(spec, start):
    (problem,) = problems(spec)
    assert problem.startswith(f"spec.{start}")
    assert "hunter2" not in problem


def unmet(spec, keys, tools=()):
    metadata = {"namespace": "n", "uid": "u", "generation": 1, "creationTimestamp": "2027-01-01T00:00:00Z"}
    asking = Trigger.read(trigger(run={"tools": list(tools)}, metadata=metadata))
    found = frozenset({"ANTHROPIC_API_KEY", *keys})
    faults = (need.unmet_by(found) for need in needs(asking, Project("default", ProjectSpec.model_validate(spec))))
    return [str(fault).partition("value for ")[2] for fault in faults if fault]


def test_the_checkout_needs_the_keys_of_its_transport():
    assert unmet(git(secretName="key"), ["password"]) == []
    assert unmet(git(secretName="key"), ["ssh-privatekey"]) == ["token or password or ca.crt"]
    assert unmet(git("git@example.com:shop", secretName="key"), ["token", "ssh-privatekey"]) == ["known_hosts"]


def test_a_trigger_needs_the_variables_and_only_the_servers_that_it_is_granted():
    spec = server(url=URL, secretHeaders={"Authorization": REF})
    assert unmet(spec, [], ["Read"]) == unmet(spec, []) == []
    assert unmet(spec, [], ["mcp__notes__read"]) == ["notes"]
    assert unmet(spec | {"keeper": {"tools": ["mcp__notes__*"]}}, []) == ["notes"]
    assert unmet(pod(env=[{"name": "A", "valueFrom": {"configMapKeyRef": REF}}]), []) == ["notes"]
