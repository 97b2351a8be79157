"""These wait for real minutes, so each puts several triggers through the same one."""

import json
import time
from datetime import UTC, datetime, timedelta

from support.kube import eventually, moment, project, sleep_until, trigger
from support.script import script

ALLOW = {"concurrency": {"policy": "allow"}}


def cron_job(ns, name="probe"):
    return next((c for c in ns.all("cronjobs") if c["metadata"]["labels"]["belfry.dev/trigger"] == name), None)


def unsuspended(ns, name="probe"):
    return eventually(lambda: not (found := cron_job(ns, name))["spec"]["suspend"] and found)


def coming_minute(at_least=15):
    """As a cron expression that fires only then, and as an instant."""
    slot = (datetime.now(UTC) + timedelta(seconds=60 + at_least)).replace(second=0, microsecond=0)
    return f"{slot.minute} {slot.hour} * * *", slot


def test_it_fires_while_the_operator_is_down_and_the_outcome_follows(live, operator):
    cron, slot = coming_minute()
    live.apply(trigger(cron=cron, backend="cronJob", run={"prompt": script({"say": "Alone."})}))
    assert moment(live.armed()["nextFireTime"]) == slot
    unsuspended(live)
    operator.kill()
    eventually(lambda: live.jobs()[0]["status"]["succeeded"], 200)
    operator.start()
    assert (live.last_run()["summary"], moment(live.status()["lastFireTime"])) == ("Alone.", slot)
    assert moment(live.status()["nextFireTime"]) == slot + timedelta(days=1)
    assert eventually(live.slots) == [slot]


def test_it_is_repaired_and_goes_with_its_backend(ns, network):
    ns.apply(trigger("n" * 60, cron="0 0 * * 5-7", backend="cronJob"), trigger(cron="0 0 1 1 *", backend="cronJob"))
    assert unsuspended(ns, "n" * 60)["spec"]["schedule"] == "0 0 * * 0,5,6"
    original = unsuspended(ns)
    name = original["metadata"]["name"]
    added = [{"op": "add", "path": "/spec/jobTemplate/spec/template/spec/hostname", "value": "edited"}]
    ns.kubectl("patch", "cronjob", name, "--type=json", "-p", json.dumps(added))
    eventually(lambda: cron_job(ns)["spec"] == original["spec"])
    ns.kubectl("delete", "cronjob", name, "--wait=false")
    eventually(
        lambda: (
            (new := cron_job(ns))["metadata"]["uid"] != original["metadata"]["uid"] and new["spec"] == original["spec"]
        )
    )
    ns.annotate("probe", paused="true")
    eventually(
        lambda: cron_job(ns)["spec"]["suspend"] and "belfry.dev/in-order" in cron_job(ns)["metadata"]["annotations"]
    )
    eventually(lambda: ns.condition("Armed")["reason"] == "Paused")
    time.sleep(2)
    network.requests.clear()
    time.sleep(1)
    assert network.writes() == []
    ns.patch("probe", trigger={"backend": "timer"})
    eventually(lambda: cron_job(ns) is None)


def test_a_slot_is_neither_doubled_nor_lost_nor_fired_for_the_past(ns, operator):
    cron, slot = coming_minute()
    backends = {"to-timer-after": "cronJob", "to-timer-before": "cronJob", "to-native-after": "timer"}
    backends |= {"to-native-before": "timer", "resumed": "cronJob"}
    ns.apply(
        project(),
        project("narrow", limits={"maxConcurrentRuns": 1}),
        *(trigger(name, cron=cron, backend=backend, spec=ALLOW) for name, backend in backends.items()),
        *(trigger(name, cron=cron, backend="cronJob", spec={"project": "narrow"}) for name in ("one", "two")),
    )
    ns.annotate("resumed", paused="true")
    sleep_until(slot, plus=-0.5)
    ns.patch("to-timer-before", trigger={"backend": "timer"})
    ns.patch("to-native-before", trigger={"backend": "cronJob"})
    eventually(lambda: ns.status("to-timer-after")["active"] and ns.status("to-native-after")["active"])
    ns.patch("to-timer-after", trigger={"backend": "timer"})
    ns.patch("to-native-after", trigger={"backend": "cronJob"})
    ns.annotate("resumed", paused="false")
    unsuspended(ns, "resumed")
    unsuspended(ns, "to-native-after")
    eventually(lambda: cron_job(ns, "to-timer-after") is None and ns.status("to-native-before")["active"])
    time.sleep(2)
    assert {name: ns.slots(name) for name in backends} == {name: [slot] * (name != "resumed") for name in backends}
    assert ns.slots("one") + ns.slots("two") == [slot]
