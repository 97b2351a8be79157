"""The commands for a cluster, each as a process with nothing but a kubeconfig."""

import json
from datetime import UTC, datetime

import pytest
from mcp import Client, StdioServerParameters

from belfry.cluster.proofs import sign
from support.api import EDITOR, RBAC, Api, refusal, token_of
from support.certificates import cluster_user, issue
from support.kube import eventually, manifest, project, trigger
from support.script import script
from support.terminals import BELFRY, Terminal, behind_a_service


@pytest.fixture
def belfry(namespace, stopped_operator, tmp_path):
    stopped_operator.log.touch()
    return Terminal(tmp_path, namespace.name, BELFRY_SERVER=stopped_operator.url)


def findings(belfry, *arguments):
    done = belfry.attempt("doctor", *arguments, "-o", "json")
    found = json.loads(done.stdout)["findings"]
    assert done.returncode == any(each["blocking"] for each in found)
    return {(each["subject"], each["reason"]) for each in found}


def test_triggers_are_managed_while_there_is_no_operator(ns, belfry):
    ns.apply(trigger(spec={"project": "other"}))
    adding = ["add", "Night_Shift", "--cron", "0 3 * * *", "--time-zone", "Asia/Tokyo", "--prompt", "Go."]
    name = belfry.json(*adding, "--tools", "Read, Grep")["metadata"]["name"]
    assert "--replace" in belfry.error(*adding)
    assert belfry("enable", "Night_Shift") == "Night_Shift enabled\n"
    assert belfry("snooze", name, "2099-01-01T09:00") == "Night_Shift snoozed until 2099-01-01T00:00:00Z\n"
    assert "no trigger absent" in belfry.error("pause", "absent", "probe")

    rows = [line.split()[:3] for line in belfry("-n", ns.name, "list").splitlines()[1:]]
    assert rows == [["Night_Shift", "default", "snoozed"], ["probe", "other", "paused"]]
    assert ns.get("triggers", name)["spec"]["run"]["tools"] == ["Read", "Grep"]
    assert findings(belfry, "probe") == {("operator", "Unreachable"), ("probe", "Unseen"), ("probe", "Paused")}
    completing = {"_BELFRY_COMPLETE": "complete_bash", "COMP_WORDS": f"belfry -n {ns.name} run pr", "COMP_CWORD": "4"}
    assert belfry(**completing) == "probe\n"

    assert belfry("remove", "trigger.belfry.dev/probe") == "probe removed\n"
    assert [body["metadata"]["name"] for body in ns.all("triggers")] == [name]


def test_a_run_is_followed_answered_archived_and_acknowledged(live, operator, belfry):
    live.apply(trigger(run={"tools": ["Read"], "prompt": script({"say": "\x1b[2JThe bell rang."})}))

    assert "assistant: \ufffd[2JThe bell rang." in belfry("run", "probe", "--follow")
    replied = belfry.json("reply", "probe", script({"say": "Twice."}), "-f")

    assert (replied["run"]["outcome"], replied["messages"][-1]["text"]) == ("Succeeded", "Twice.")
    assert [line.split()[2] for line in belfry("runs").splitlines()] == ["CAUSE", "reply", "request"]
    assert "assistant: Twice." in belfry("logs", replied["run"]["id"])
    assert belfry("archive", "probe") == f"{replied['run']['sessionId']} archived\n"
    first, *others = belfry("events", "-o", "name").split()
    assert belfry("ack", first) == "1 event acknowledged\n"
    assert belfry.json("ack", "--all") == {"acknowledged": len(others)}
    assert belfry("events") == ""


def test_doctor_names_what_holds_each_trigger_back(ns, operator, belfry):
    ns.apply(
        project(),
        project("poor", limits={"dailyBudgetUsd": 5}),
        project("keyless", credentials={"secretName": "absent"}),
        trigger("fine"),
        trigger("locked", spec={"project": "keyless"}),
        trigger("stuck", spec={"project": "poor"}),
        trigger("broke", spec={"project": "poor"}),
    )
    ns.armed("stuck")
    # With no way to the API, a run is followed by its trigger's status.
    with belfry.start("run", "stuck", "-f", BELFRY_SERVER="", BELFRY_SERVICE=f"{ns.name}/absent") as following:
        try:
            eventually(lambda: ns.events("FailedCreate"))
            assert "OverBudget" in belfry.attempt("run", "broke").stderr
            assert findings(belfry) == {
                ("operator", "Healthy"),
                ("fine", "Armed"),
                ("locked", "SecretMissing"),
                ("stuck", "PodNotStarting"),
                ("broke", "OverBudget"),
            }
            assert ("operator", "NotWatching") in findings(belfry, "-n", f"{ns.name}-other")
            ns.kubectl("delete", "jobs", "--all")
            assert "Lost" in following.communicate(timeout=60)[1]
            assert following.returncode == 1
        finally:
            following.kill()


def test_through_the_proxy_a_token_or_a_certificate_gives_just_its_holders_rights(namespace, operator, tmp_path):
    ns, service = namespace, behind_a_service(namespace, operator)
    ns.apply(manifest("Role", "editor", apiVersion=f"{RBAC}/v1", rules=EDITOR))
    ns.kubectl("create", "rolebinding", "editors", "--role=editor", "--group=bell-ringers")

    def terminal(name, user):
        return Terminal(tmp_path / name, ns.name, user, BELFRY_SERVICE=service)

    assert terminal("ada", cluster_user("CN=ada,O=bell-ringers").kubeconfig_user).json("runs") == {"runs": []}
    robot = terminal("robot", {"token": token_of(ns, "robot", EDITOR)})
    assert "no pending event" in robot.error("ack", "7")
    assert "may not use services/proxy" in robot.error("runs", BELFRY_SERVICE="")
    outsider = terminal("bob", cluster_user("CN=bob").kubeconfig_user)
    assert "not found" in outsider.error("runs")
    assert 'User "bob" cannot list' in outsider.error("list")

    stranger = issue("CN=ada,O=bell-ringers", issue("CN=kubernetes", authority=True))
    proof = sign(stranger.certificate_pem, stranger.key_pem, datetime.now(UTC))
    assert refusal(Api(operator, f"x509:{proof}").get("/chats")) == (401, "unauthenticated")


def test_a_label_alone_does_not_get_a_service_the_users_token(namespace, tmp_path):
    labels = {"app.kubernetes.io/name": "belfry", "app.kubernetes.io/instance": "belfry"}
    namespace.apply(manifest("Service", "belfry", metadata={"labels": labels}, spec={"ports": [{"port": 8080}]}))

    assert "nothing proves that" in Terminal(tmp_path, namespace.name).error("runs")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_official_client_reaches_the_tools_over_stdio(ns, operator, belfry, mode):
    ns.apply(trigger())
    ns.armed()

    async with Client(
        StdioServerParameters(command=str(BELFRY), args=["mcp"], env=belfry.environment), mode=mode
    ) as mcp:
        listed = await mcp.call_tool("list_triggers", {})

    assert not listed.is_error, listed
    assert "probe" in listed.content[0].text
