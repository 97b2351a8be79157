import pytest

from belfry.core.admission import Load
from support.kube import trigger
from support.simulation import Simulation, at


def native(**when):
    return Simulation(trigger(backend="cronJob", **({"cron": "0 * * * *"} if "interval" not in when else {}) | when))


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ({"interval": "1h"}, "spec.trigger.interval"),
        ({"jitter": "1m"}, "spec.trigger.jitter"),
        ({"once": True}, "spec.trigger.once"),
        ({"spec": {"concurrency": {"group": "g"}}}, "spec.concurrency.group"),
        ({"spec": {"concurrency": {"policy": "replace"}}}, "spec.concurrency.policy"),
        ({"cron": "30 2 * * *", "timeZone": "Europe/Berlin"}, "skip 02:30 on 2027-03-28"),
        ({"cron": "30 1 * * *", "timeZone": "America/New_York"}, "repeat 01:30 on 2027-11-07"),
        ({"cron": "0 9 * * *", "timeZone": "Australia/Lord_Howe"}, "part of an hour"),
    ],
)
def test_what_a_cron_job_would_get_wrong_is_refused(when, cause):
    simulation = native(**when).look()
    assert cause in simulation.condition("Stalled").message
    assert simulation.plan.cron_job is None


@pytest.mark.parametrize("cron", ["0 3 * * *", "59 1 * * *", "30 2 * * 1-5", "*/30 * * * *"])
def test_times_that_no_clock_change_touches_are_taken(cron):
    assert native(cron=cron, timeZone="Europe/Berlin").look().status.armed


def test_the_operator_starts_a_slot_that_the_cron_job_has_not():
    simulation = native().run_until("09:00:05")
    assert (simulation.fired, simulation.plan.cron_job.suspended) == ([], False)
    assert (simulation.run_until("09:01").fired, simulation.plan.cron_job.passed) == ([at("09:00")], at("09:00"))


def test_the_cron_job_is_suspended_for_a_slot_that_may_not_start():
    simulation = native()
    simulation.load = Load(running=10)
    assert not simulation.run_until("08:59").plan.cron_job.suspended
    assert simulation.run_until("08:59:58").plan.cron_job.suspended
    simulation.run_until("09:00:02").load = Load()
    assert (simulation.look().fired, simulation.plan.cron_job.suspended) == ([at("09:00")], False)


@pytest.mark.parametrize(("name", "value"), [("paused", "true"), ("snooze-until", "2027-03-01T12:30:00Z")])
def test_holds_suspend_it_and_it_learns_what_has_passed(name, value):
    simulation = native().look().annotate(name, value)
    assert simulation.plan.cron_job.suspended
    wish = simulation.run_until("10:20").annotate(name, "").plan.cron_job
    assert not wish.suspended
    assert wish.passed >= at("10:00")
