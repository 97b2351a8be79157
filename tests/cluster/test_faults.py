import time
from datetime import timedelta
from itertools import pairwise

import pytest

from support.kube import eventually, moment, project, sleep_until, trigger

ALLOW = {"concurrency": {"policy": "allow"}}


def creates_job(method, path):
    return method == "POST" and path.endswith("/jobs")


@pytest.mark.parametrize("point", ["before the create", "after the create", "before the status write"])
def test_a_kill_leaves_one_job_per_slot(ns, network, stopped_operator, point):
    def kill_if(now):
        if now:
            stopped_operator.kill()
            return 503
        return None

    ns.apply(trigger(interval="14s", spec=ALLOW))
    slot = moment(ns.armed()["nextFireTime"])
    if point == "before the create":
        network.before = lambda method, path: kill_if(creates_job(method, path))
    elif point == "after the create":
        network.after = lambda method, path: kill_if(creates_job(method, path))
    else:
        network.before = lambda method, path: kill_if(path.endswith("/status"))
    eventually(lambda: not stopped_operator.running)
    assert "lastFireTime" not in ns.status()
    assert ns.slots() == ([] if point == "before the create" else [slot])

    network.before = network.after = lambda method, path: None
    stopped_operator.start()
    eventually(lambda: len(ns.status()["active"]) >= 2)
    assert ns.slots()[:2] == [slot, slot + timedelta(seconds=14)]


def test_downtime_is_caught_up_with_one_run_and_a_record(ns, operator):
    ns.apply(trigger(interval="1s", spec=ALLOW))
    eventually(ns.jobs)
    operator.kill()
    before = len(ns.jobs())
    time.sleep(3)
    operator.start()
    skip = eventually(lambda: ns.status()["lastSkip"])
    assert skip["reason"] == "Missed"
    slots = eventually(lambda: len(ns.slots()) > before and ns.slots())
    assert slots[before] - slots[before - 1] >= timedelta(seconds=3)


def test_triggers_delete_while_the_operator_is_down(ns, operator):
    ns.apply(trigger(interval="1s"))
    eventually(ns.jobs)
    operator.kill()
    ns.kubectl("delete", "btrig", "probe", "--timeout=10s")
    assert ns.all("triggers") == []
    eventually(lambda: not ns.jobs(), 120)


@pytest.mark.parametrize("bystanders", [0, 30])
def test_what_changed_behind_a_silent_watch_does_not_fire(ns, network, bystanders):
    names = ["deleted", "disabled", "kept"]
    ns.apply(*(trigger(f"idle-{number}") for number in range(bystanders)), *(trigger(n, interval="14s") for n in names))
    due = max(moment(ns.armed(name)["nextFireTime"]) for name in names)
    network.watches_are_silent = True
    ns.kubectl("delete", "btrig", "deleted")
    ns.patch("disabled", enabled=False)
    sleep_until(due, plus=1)
    eventually(lambda: ns.jobs("kept") and not ns.status("disabled")["armed"])
    assert sum(creates_job(*request) for request in network.requests) == 1


def test_a_ceiling_lowered_behind_a_silent_watch_holds(ns, network):
    ns.apply(trigger(interval="10s", run={"tools": ["Bash"]}))
    ns.armed()
    network.watches_are_silent = True
    ns.apply(project(keeper={"tools": ["Read"]}))
    assert eventually(lambda: ns.condition("Stalled"))["reason"] == "ExceedsProject"
    assert ns.jobs() == []


def test_creates_are_retried_and_a_lost_answer_makes_no_second_job(ns, network):
    refusals, lost_answers = [429, 500, 503], [504]
    network.before = lambda method, path: refusals.pop() if refusals and creates_job(method, path) else None
    network.after = lambda method, path: lost_answers.pop() if lost_answers and creates_job(method, path) else None
    ns.apply(trigger(interval="12s", spec=ALLOW))
    first = moment(ns.armed()["nextFireTime"])
    network.watches_are_silent = True
    eventually(lambda: len(ns.status()["active"]) == 2)
    assert refusals == lost_answers == []
    assert ns.slots()[0] == first
    assert {later - earlier for earlier, later in pairwise(ns.slots())} == {timedelta(seconds=12)}
    assert "lastSkip" not in ns.status()
