import time

from support.kube import eventually, project, secret, trigger


def test_get_shows_the_schedule_and_the_next_fire(ns, operator):
    ns.apply(trigger(cron="0 9 1 1 *", timeZone="Asia/Kolkata", run={"tools": ["Read", "Grep"]}))
    status = ns.armed()
    assert status["nextFireTime"].endswith("-01-01T03:30:00Z")
    assert status["tools"] == ["Read", "Grep"]
    row = ns.kubectl("get", "btrig", "probe", "--no-headers")
    assert f"0 9 1 1 * (Asia/Kolkata) true {status['nextFireTime']}" in " ".join(row.split())
    ns.kubectl("wait", "--for=condition=Ready", "--timeout=1s", "btrig/probe")


def test_bad_triggers_stall_alone_and_an_edit_mends_them(ns, operator):
    ns.apply(
        trigger("cron", cron="0 0 31 4 *"),
        trigger("zone", cron="@daily", timeZone="Americas/Chicago"),
        trigger("tool", run={"tools": ["Read", "bash"]}),
        trigger("good", interval="1s"),
    )
    for name, message in [
        ("cron", 'spec.trigger.cron: "0 0 31 4 *" never occurs'),
        ("zone", "America/Chicago"),
        ("tool", 'spec.run.tools[1]: unknown tool "bash"; did you mean "Bash"?'),
    ]:
        assert message in eventually(lambda name=name: ns.condition("Stalled", name))["message"]
        assert not ns.status(name)["armed"]
    eventually(lambda: ns.jobs("good"))
    ns.patch("tool", run={"tools": ["Read"]})
    assert [condition["type"] for condition in ns.armed("tool")["conditions"]] == ["Ready", "Armed"]


def test_a_missing_secret_shows_at_apply_and_heals(namespace, operator):
    namespace.apply(trigger())
    ready = eventually(lambda: namespace.condition("Ready"))
    assert (ready["status"], ready["reason"]) == ("False", "SecretMissing")
    assert '"belfry-model" is not in this namespace' in ready["message"]
    namespace.apply(secret(API_KEY="under the wrong name"))
    eventually(lambda: "lacks its key" in namespace.condition("Ready")["message"])
    namespace.apply(secret(ANTHROPIC_API_KEY="dummy"))
    namespace.armed()


def test_the_implicit_project_ends_with_the_first_real_one(ns, operator):
    ns.apply(trigger(spec={"project": "atlas"}))
    assert "Bash" in ns.armed()["tools"]
    ns.apply(project("other"))
    eventually(lambda: ns.condition("Ready")["reason"] == "ProjectMissing")
    ns.apply(project("atlas", keeper={"tools": ["Read"]}))
    assert ns.armed()["tools"] == ["Read"]


def test_nothing_is_written_while_nothing_changes_not_even_by_a_restart(ns, network, stopped_operator):
    ns.apply(trigger(), trigger("bad", cron="nonsense"), trigger("off", spec={"enabled": False}))
    ns.armed()
    eventually(lambda: ns.events("InvalidSpec") and ns.condition("Armed", "off") and ns.condition("Stalled", "bad"))
    network.requests.clear()
    assert stopped_operator.stop() == 0
    stopped_operator.start()
    time.sleep(3)
    assert network.writes() == []
    written = ns.get("triggers", "probe")
    assert (written["metadata"]["generation"], written["spec"]) == (1, trigger()["spec"])
    assert "finalizers" not in written["metadata"]
