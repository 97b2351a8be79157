from datetime import timedelta
from itertools import pairwise

from support.kube import trigger
from support.simulation import Simulation, at


def failing(times, **when):
    simulation = Simulation(trigger(**when)).look()
    for _ in range(times):
        simulation.look(simulation.status.next_fire_time).finish("Failed", cost_usd=0).look()
    return simulation


def test_after_five_failures_the_distances_double_up_to_a_day():
    simulation = failing(11, cron="0 * * * *")
    hours = [(later - earlier) // timedelta(hours=1) for earlier, later in pairwise(simulation.fired)]
    assert hours == [1, 1, 1, 1, 2, 4, 8, 16, 24, 24]
    assert (simulation.condition("Armed").reason, simulation.condition("Ready").status) == ("BackingOff", "True")
    assert len(simulation.skips()) == 6


def test_a_success_on_request_resets_it_and_nothing_is_owed():
    simulation = failing(7).run_until("21:30").annotate("run-requested", "2027-03-01T21:30:00Z").finish().look()
    assert (simulation.status.consecutive_failures, simulation.status.next_fire_time) == (None, at("22:00"))
    assert simulation.fired[-2:] == [at("19:00"), at("21:30")]


def test_an_edit_resets_it():
    simulation = failing(6).run_until("16:30").edit(run={"prompt": "Mended."})
    assert (simulation.status.backoff_until, simulation.status.next_fire_time) == (None, at("17:00"))
    assert simulation.fired[-1] == at("15:00")


def test_it_suspends_the_cron_job_until_the_next_try():
    simulation = failing(5, cron="0 * * * *").edit(trigger={"backend": "cronJob"})
    for _ in range(5):
        simulation.run_until((simulation.status.next_fire_time + timedelta(seconds=11)).strftime("%H:%M:%S"))
        simulation.finish("Failed", cost_usd=0).look()
    assert (simulation.plan.cron_job.suspended, simulation.status.next_fire_time) == (True, at("20:00"))
    assert not simulation.run_until("20:00:01").plan.cron_job.suspended


def failing_hook(events):
    simulation = Simulation(trigger(type="event", event="onArchive")).look()
    for key in range(events):
        simulation.deliver(str(key), "onArchive")
    for _ in range(8):
        simulation.look(simulation.status.backoff_until).finish("Failed", cost_usd=0).look()
    return simulation


def test_how_long_events_have_waited_does_not_lengthen_the_distances():
    starts = [record.start_time for record in failing_hook(20).records if record.outcome == "Failed"]
    assert [(later - earlier).seconds // 60 for earlier, later in pairwise(starts)] == [0, 0, 0, 0, 2, 4, 8]


def test_a_request_and_a_reply_pass_the_events_that_it_holds_back():
    simulation = failing_hook(20).deliver("r", "reply", session_id="chat").look().finish("Failed", cost_usd=0)
    simulation.annotate("run-requested", "2027-03-01T12:00:00Z")
    assert [record.cause for record in simulation.records if record.outcome == "Running"][8:] == ["reply", "request"]
