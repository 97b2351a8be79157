"""The chart, its images and its RBAC on a real cluster, under the restricted Pod Security Standard."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import yaml

from install.commands import (
    CHART,
    CRDS,
    HOME,
    OPERATOR,
    ROOT,
    attempt,
    can,
    get,
    install,
    kubectl,
    refusals_in_the_operators_log,
    restricted_namespace,
    run,
)

pytestmark = pytest.mark.usefixtures("release")


@pytest.fixture
def namespace() -> Iterator[str]:
    name = restricted_namespace()
    model = [
        "--from-literal=ANTHROPIC_API_KEY=not-a-key",
        f"--from-literal=ANTHROPIC_BASE_URL=http://scripted-model.{HOME}:8080",
    ]
    kubectl("create", "secret", "generic", "belfry-model", "--namespace", name, *model)
    yield name
    kubectl("delete", "namespace", name, "--wait=false")


def apply_demo(namespace: str) -> None:
    trigger = yaml.safe_load((ROOT / "examples/demo.yaml").read_text())
    trigger["spec"]["trigger"]["interval"] = "2s"
    kubectl("apply", "--namespace", namespace, "-f", "-", stdin=json.dumps(trigger))


def await_status(namespace: str, trigger: str, condition: str) -> Any:
    waited = attempt("kubectl", "wait", "btrig", trigger, "--namespace", namespace, "--for", condition, "--timeout=60s")
    status = get("btrig", trigger, "--namespace", namespace).get("status")
    assert waited.returncode == 0, f"{status}\n{operator_log()}"
    return status


def await_run(namespace: str) -> Any:
    return await_status(namespace, "demo", "jsonpath={.status.lastRun.outcome}")["lastRun"]


def operator_log() -> str:
    return kubectl("logs", "deployment/belfry", "--namespace", HOME)


def test_a_trigger_fires_and_answers_with_exactly_its_tools(namespace: str) -> None:
    apply_demo(namespace)

    last_run = await_run(namespace)

    assert last_run["outcome"] == "Succeeded", last_run
    assert "Tools offered: Read, Write." in last_run["summary"]
    assert "The bell rang." in last_run["summary"]
    assert last_run["refusedTools"] == ["Bash"]
    assert get("events", "--namespace", namespace, "--field-selector=involvedObject.kind=Trigger")["items"]
    assert refusals_in_the_operators_log() == []


def test_the_service_leads_to_the_operator() -> None:
    fetch = "import urllib.request as r; print(r.urlopen('http://belfry:8080/readyz', timeout=10).status)"
    assert kubectl("exec", "deployment/scripted-model", "--namespace", HOME, "--", "python", "-c", fetch) == "200\n"


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda path: path.name)
def test_an_example_is_accepted(example: Path, namespace: str) -> None:
    kubectl("apply", "--namespace", namespace, "--validate=strict", "-f", example)

    for manifest in yaml.safe_load_all(example.read_text()):
        for name in manifest.get("spec", {}).get("webhookSecrets", []):
            kubectl("create", "secret", "generic", name, "--namespace", namespace, "--from-literal=secret=for-tests")
        if manifest["kind"] == "Trigger":
            status = await_status(namespace, manifest["metadata"]["name"], "condition=Ready")
            assert status["armed"] == manifest["spec"]["enabled"]


@pytest.mark.parametrize(
    ("role", "writable"), [("view", []), ("edit", ["triggers"]), ("admin", ["triggers", "projects"])]
)
def test_built_in_roles_read_both_kinds_and_write_their_own(role: str, writable: list[str], namespace: str) -> None:
    kubectl("create", "rolebinding", role, "--clusterrole", role, "--user", "ada", "--namespace", namespace)

    def kinds(verb: str) -> list[str]:
        return [kind for kind in ("triggers", "projects") if can("ada", verb, f"{kind}.belfry.dev", namespace)]

    assert kinds("list") == ["triggers", "projects"]
    assert kinds("create") == kinds("patch") == kinds("delete") == writable


@pytest.mark.parametrize(
    ("verb", "resource", "allowed"),
    [
        ("get", "secrets", True),
        ("list", "secrets", False),
        ("watch", "secrets", False),
        ("create", "pods", False),
        ("delete", "pods", False),
        ("patch", "projects.belfry.dev", False),
    ],
)
def test_the_operator_has_no_more_rights_than_it_needs(verb: str, resource: str, allowed: bool) -> None:
    assert can(OPERATOR, verb, resource, "default") == allowed


def test_crds_upgrade_with_the_chart(tmp_path: Path) -> None:
    newer = Path(shutil.copytree(CHART, tmp_path / "belfry"))
    source = newer / "crds-source/triggers.yaml"
    crd = yaml.safe_load(source.read_text())
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["novelty"] = {"type": "string"}
    source.write_text(yaml.safe_dump(crd))

    def fields() -> Any:
        return get("crd", CRDS[0])["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]

    install(chart=newer)
    assert "novelty" in fields()
    install()
    assert "novelty" not in fields()


def test_triggers_survive_an_uninstall_and_arm_after_a_reinstall(namespace: str) -> None:
    kubectl("apply", "--namespace", namespace, "-f", ROOT / "examples/morning-digest.yaml")

    run("helm", "uninstall", "belfry", "--namespace", HOME, "--cascade=foreground")
    kubectl("wait", "deployment/belfry", "--namespace", HOME, "--for=delete", "--timeout=60s")
    assert [crd["metadata"].get("deletionTimestamp") for crd in get("crd", *CRDS)["items"]] == [None, None]
    enable = json.dumps({"spec": {"enabled": True}})
    kubectl("patch", "btrig", "morning-digest", "--namespace", namespace, "--type=merge", "--patch", enable)

    install()
    assert await_status(namespace, "morning-digest", "condition=Armed")["nextFireTime"]


def test_watch_namespaces_confines_the_operator(namespace: str) -> None:
    elsewhere = restricted_namespace()
    install("--set", f"watchNamespaces={{{HOME},{namespace}}}")
    try:
        apply_demo(elsewhere)
        apply_demo(namespace)

        assert await_run(namespace)["outcome"] == "Succeeded"
        assert "conditions" not in get("btrig", "demo", "--namespace", elsewhere).get("status", {})
        assert not can(OPERATOR, "get", "secrets", elsewhere)
        assert refusals_in_the_operators_log() == []
    finally:
        kubectl("delete", "btrig", "demo", "--namespace", namespace, "--ignore-not-found")
        kubectl("delete", "namespace", elsewhere, "--wait=false")
        install()
