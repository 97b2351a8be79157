from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from belfry.controller.ledger import Ledger
from belfry.core.admission import Load
from support.kube import trigger
from support.simulation import Simulation, at


def test_skip_records_a_slot_while_the_previous_run_is_going():
    simulation = Simulation(trigger()).run_until("10:30").finish().run_until("11:30")
    assert simulation.fired == [at("09:00"), at("11:00")]
    assert (simulation.status.last_skip.reason, simulation.status.last_skip.time) == ("PreviousRunActive", at("10:00"))


def test_allow_overlaps_up_to_the_projects_limit():
    simulation = Simulation(trigger(spec={"concurrency": {"policy": "allow"}})).run_until("23:30")
    assert (len(simulation.status.active), simulation.status.waiting.reason) == (10, "ProjectFull")


def test_a_full_project_makes_a_slot_wait_and_newer_slots_take_its_place():
    simulation = Simulation(trigger(interval="1h", catchUp="none"))
    simulation.load = Load(running=10)
    waiting = simulation.run_until("10:30").status.waiting
    assert (waiting.since, simulation.status.last_skip.reason) == (at("09:00"), "ProjectFull")
    simulation.load = Load(running=9)
    assert (simulation.look().fired, simulation.status.waiting) == ([at("10:00")], None)


def test_a_wait_ends_with_the_window_and_a_record():
    simulation = Simulation(trigger(cron="0 9 * * *", catchUpWindow="10m"))
    simulation.load = Load(running=10)
    status = simulation.run_until("09:11").status
    assert (status.waiting, status.last_skip.reason) == (None, "ProjectFull")


def test_a_fire_does_not_pass_those_that_wait():
    simulation = Simulation(trigger())
    simulation.load = Load(running=3, others_wait_longer=True)
    assert simulation.run_until("09:30").fired == []


@given(
    st.lists(
        st.tuples(
            st.sampled_from("ab"),
            st.tuples(st.just("team"), st.sampled_from("uvwxyz")),
            st.integers(-1, 3),
            st.booleans(),
        )
    )
)
def test_the_ledger_is_the_sum_of_the_latest_entries_and_wakes_the_head_of_a_line(entries):
    ledger, latest = Ledger(), {}
    for project, name, runs, waits in entries:
        woken = ledger.close(name) if runs < 0 else ledger.enter(project, name, runs, waits=waits)
        latest[name] = (project, max(runs, 0))
        assert not any(ledger.load(latest[head][0], head).others_wait_longer for head in woken)
    totals = Counter()
    for project, runs in latest.values():
        totals[project] += runs
    assert [ledger.load(project, "new").running for project in "ab"] == [totals["a"], totals["b"]]


def test_queue_starts_the_newest_slot_when_the_previous_run_ends():
    simulation = Simulation(trigger(spec={"concurrency": {"policy": "queue"}})).run_until("11:30")
    assert (simulation.status.waiting.reason, simulation.status.last_skip.time) == ("PreviousRunActive", at("10:00"))
    assert simulation.finish().look().fired == [at("09:00"), at("11:00")]


def test_replace_waits_for_the_old_pod_and_never_replaces_its_own_slot():
    simulation = Simulation(trigger(spec={"concurrency": {"policy": "replace"}})).look().look("09:00", crash=True)
    assert not any(job.stopped for job in simulation.restart("09:01").jobs.values())
    assert (simulation.run_until("10:01").fired, simulation.status.waiting.reason) == ([at("09:00")], "Replacing")
    run = simulation.finish("Cancelled", reason="Terminated", cost_usd=0.2).look().status.last_run
    assert (run.outcome, run.reason, run.cost_usd) == ("Cancelled", "Replaced", 0.2)
    assert simulation.fired == [at("09:00"), at("10:00")]


def test_a_fire_waits_for_its_group_whatever_its_policy():
    simulation = Simulation(trigger(spec={"concurrency": {"group": "deploys"}}))
    simulation.group_load = Load(running=1, one_running="other")
    assert simulation.run_until("09:10").status.waiting.message == 'The group "deploys" is held by the trigger other.'
    simulation.group_load = Load()
    assert simulation.look().fired == [at("09:00")]
