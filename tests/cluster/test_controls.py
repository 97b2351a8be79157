import json
import time

from support.kube import eventually, soon, trigger

ALLOW = {"concurrency": {"policy": "allow"}}


def test_pause_snooze_and_run_now(ns, operator):
    ns.apply(trigger(spec=ALLOW))
    ns.annotate("probe", paused="true")
    eventually(lambda: ns.condition("Armed")["reason"] == "Paused")
    ns.run_now()
    eventually(lambda: len(ns.status()["active"]) == 1)
    until = soon(10)
    ns.annotate("probe", paused="false", snooze_until=until)
    eventually(lambda: ns.status()["lastFireTime"] == until)
    assert (len(ns.jobs()), ns.get("triggers", "probe")["metadata"]["generation"]) == (2, 1)


def test_a_restored_backup_does_not_fire(ns, operator):
    ns.apply(trigger(runAt=soon(10), spec=ALLOW))
    ns.run_now()
    eventually(lambda: len(ns.status()["active"]) == 2 and ns.condition("Armed")["reason"] == "Finished")
    backup = ns.get("triggers", "probe")
    ns.kubectl("delete", "btrig", "probe")
    backup["metadata"] = {key: backup["metadata"][key] for key in ("name", "annotations")}
    time.sleep(1)
    ns.kubectl("create", "-f", "-", given=json.dumps(backup))
    status = eventually(lambda: ns.status()["conditions"] and ns.status())
    assert not {"active", "queuedRequests", "nextFireTime"} & status.keys()


def test_a_group_runs_one_at_a_time_and_each_gets_its_turn(ns, operator):
    names = ["a", "b", "c"]
    grouped = {"concurrency": {"policy": "queue", "group": "deploys"}}
    ns.apply(*(trigger(name, interval="1s", spec=grouped) for name in names))
    eventually(lambda: all("waiting" in ns.status(name) for name in names))
    turns = []
    for _ in range(3):
        (job,) = eventually(lambda: ns.all("jobs"))
        turns.append(job["metadata"]["labels"]["belfry.dev/trigger"])
        ns.kubectl("delete", "job", job["metadata"]["name"])
    assert sorted(turns) == names
