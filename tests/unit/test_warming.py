from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from belfry.core.pod_states import Ending
from belfry.model.run import Report
from support.kube import trigger
from support.simulation import Simulation, at


def warm(policy="skip", **when):
    written = trigger(
        run={"warmUp": "30s"}, spec={"concurrency": {"policy": policy}}, **(when or {"cron": "0 * * * *"})
    )
    return Simulation(written).look()


def test_the_job_is_made_in_the_window_and_is_no_run_until_it_is_due():
    simulation = warm()
    assert not simulation.run_until("08:59:29").held
    (name,) = simulation.run_until("08:59:41").held
    assert (simulation.status.active, simulation.records, simulation.status.next_fire_time) == (None, [], at("09:00"))
    assert ([run.job for run in simulation.run_until("09:00:01").status.active], simulation.fired) == (
        [name],
        [at("09:00")],
    )


@pytest.mark.parametrize("change", [lambda s: s.edit(enabled=False), lambda s: s.annotate("paused", "true")])
def test_a_hold_in_the_window_cancels_it(change):
    simulation = change(warm().run_until("08:59:50"))
    assert (simulation.held, simulation.run_until("09:30").fired) == ({}, [])


def test_an_edit_in_the_window_runs_the_new_spec_once():
    simulation = warm().run_until("08:59:50").edit(run={"prompt": "Edited."}).run_until("09:01")
    assert [job.turn.prompt for job in simulation.jobs.values()] == ["Edited."]


def test_a_held_pod_is_no_overlap_and_the_policy_applies_when_it_is_due():
    simulation = warm().run_until("09:59:59").finish().run_until("11:00:01")
    assert (simulation.fired, simulation.status.last_skip.time) == ([at("09:00"), at("10:00")], at("11:00"))
    assert not simulation.held


def test_a_held_pod_that_has_failed_gives_way_to_a_cold_start():
    simulation = warm().run_until("08:59:50")
    ((name, job),) = simulation.held.items()
    simulation.held[name] = replace(job, ending=Ending(Report(outcome="Failed"), simulation.now))
    assert name not in simulation.run_until("09:00:01").jobs
    assert (simulation.fired, simulation.held) == ([at("09:00")], {})


@given(st.sampled_from(["skip", "queue", "replace", "allow"]), st.lists(st.sampled_from("wwwcref"), max_size=25))
def test_no_slot_fires_twice_or_early(policy, steps):
    simulation = warm(policy, interval="20s")
    for number, step in enumerate(steps, 1):
        time = f"08:{number * 9 // 60:02}:{number * 9 % 60:02}"
        if step == "w":
            simulation.run_until(time)
        elif step == "e":
            simulation.edit(run={"prompt": time})
        elif step == "f":
            simulation.finish(cost_usd=0)
        else:
            simulation.look(time, crash=step == "c").restart(time)
        assert all(due <= simulation.now for due in simulation.fired)
    assert len(set(simulation.fired)) == len(simulation.fired)
    assert len(simulation.held) <= 1
