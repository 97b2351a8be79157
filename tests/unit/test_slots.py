import re
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belfry.core.problems import NotReady
from support.kube import trigger
from support.simulation import Simulation, at

ALLOW = {"concurrency": {"policy": "allow"}}


def armed(created="08:00", **when):
    return Simulation(trigger(spec=dict(ALLOW), **when), created).look()


def test_creation_fires_nothing_for_the_past():
    simulation = armed("09:00:01", cron="0 9 * * *")
    assert (simulation.fired, simulation.status.next_fire_time) == ([], at("2027-03-02T09:00"))


def test_a_trigger_created_while_the_operator_is_down_counts_from_its_creation():
    assert Simulation(trigger(cron="0 9 * * *"), "08:59").restart("09:02").fired == [at("09:00")]


def test_a_slot_is_due_by_the_cursor_however_late_the_wake_up():
    assert armed(cron="40 22 * * *").look("22:40:00.9").fired == [at("22:40")]


def test_the_first_fire_of_an_interval_is_one_interval_later():
    assert armed("08:00:07", interval="90m").run_until("11:30").fired == [at("09:30:07"), at("11:00:07")]


def test_an_interval_keeps_its_phase_over_a_restart():
    simulation = armed("01:12", interval="3h30m").run_until("05:00").restart("06:08")
    assert (simulation.fired, simulation.status.next_fire_time) == ([at("04:42")], at("08:12"))


def test_a_restart_over_a_slot_runs_it_late_once():
    simulation = armed(cron="30 8 * * *").restart("08:31:05").restart("08:31:10")
    assert (simulation.fired, simulation.skips()) == ([at("08:30")], [])


def test_a_night_of_downtime_makes_one_run_and_one_record():
    simulation = armed(cron="* * * * *").restart("2027-03-02T07:15:30")
    assert simulation.fired == [at("2027-03-02T07:15")]
    (skip,) = simulation.skips()
    assert "all from 2027-03-01T08:01:00Z to 2027-03-02T07:14:00Z" in skip


def test_catch_up_finds_the_true_latest_of_uneven_slots():
    simulation = armed("2027-03-04T00:00", cron="30 6-16/4 * * 1-5").restart("2027-03-06T09:00")
    assert simulation.fired == [at("2027-03-05T14:30")]


def test_a_slot_older_than_the_window_is_recorded_and_not_run():
    simulation = armed(cron="0 9 * * 1").restart("2027-03-02T09:00:01")
    assert (simulation.fired, simulation.status.last_skip.time) == ([], at("09:00"))
    assert simulation.status.next_fire_time == at("2027-03-08T09:00")


def test_catch_up_none_skips_what_fell_due_during_downtime_only():
    simulation = armed(interval="5m", catchUp="none").restart("08:05:01").run_until("08:11")
    assert (simulation.fired, simulation.status.last_skip.reason) == ([at("08:10")], "Missed")


def test_moving_the_time_to_one_already_past_fires_nothing():
    simulation = armed(cron="0 18 * * *").run_until("12:00").edit(trigger={"cron": "0 11 * * *"})
    assert (simulation.fired, simulation.status.next_fire_time) == ([], at("2027-03-02T11:00"))


@pytest.mark.parametrize("edit", [{"run": {"prompt": "Another."}}, {"trigger": {"interval": "60m"}}])
def test_an_edit_that_leaves_the_schedule_as_it_is_keeps_the_cursor(edit):
    assert armed(interval="1h").run_until("08:40").edit(**edit).status.next_fire_time == at("09:00")


def test_a_slot_that_an_edit_overtakes_is_recorded():
    simulation = armed(cron="0 9 * * *")
    simulation.now = at("09:05")
    simulation.edit(trigger={"cron": "0 10 * * *"})
    assert (simulation.fired, simulation.status.last_skip.reason) == ([], "ScheduleChanged")


def test_slots_are_not_owed_for_the_time_spent_disabled():
    simulation = armed(cron="0 * * * *").edit(enabled=False).run_until("10:30").edit(enabled=True).run_until("11:30")
    assert (simulation.fired, simulation.skips()) == ([at("11:00")], [])


def test_slots_while_a_secret_is_away_are_recorded_and_the_phase_is_kept():
    simulation = armed(interval="1h")
    simulation.missing = NotReady("SecretMissing", "no Secret")
    assert not simulation.run_until("10:30").status.armed
    simulation.missing = None
    assert simulation.run_until("11:10").fired == [at("11:00")]
    assert (simulation.status.last_skip.reason, simulation.status.last_skip.time) == ("NotReady", at("10:00"))


def test_a_clock_stepped_back_fires_no_slot_again_even_after_enabling():
    simulation = armed(cron="0 * * * *").run_until("09:30").look("08:50").edit(enabled=False).edit(enabled=True)
    assert simulation.run_until("10:30").fired == [at("09:00"), at("10:00")]


def test_a_daily_time_in_a_zone_fires_once_a_day_over_a_clock_change():
    simulation = armed("2027-10-30T00:00", cron="30 2 * * *", timeZone="Europe/Berlin").run_until("2027-11-01T12:00")
    assert simulation.fired == [at("2027-10-30T00:30"), at("2027-10-31T00:30"), at("2027-11-01T01:30")]


@settings(max_examples=150)
@given(
    when=st.sampled_from([{"interval": "1m"}, {"cron": "* * * * *"}]),
    policy=st.sampled_from(["skip", "allow"]),
    catch_up=st.sampled_from(["latest", "none"]),
    steps=st.lists(
        st.tuples(st.integers(-90, 200), st.sampled_from(["look", "crash", "restart", "finish"])), max_size=25
    ),
)
def test_every_slot_has_exactly_one_run_or_a_record(when, policy, catch_up, steps):
    simulation = Simulation(trigger(spec={"concurrency": {"policy": policy}}, catchUp=catch_up, **when)).look()
    latest = simulation.now
    for seconds, step in steps:
        now = simulation.now + timedelta(seconds=seconds)
        latest = max(latest, now)
        if step == "restart":
            simulation.restart(now)
        else:
            simulation.look(now, crash=step == "crash")
        if step == "finish":
            simulation.finish()
    simulation.look(latest)

    spans = [[datetime.fromisoformat(t) for t in re.findall(r"2027\S+Z", skip)] for skip in simulation.skips()]
    skipped = {span[0] + timedelta(minutes=n) for span in spans for n in range((span[-1] - span[0]).seconds // 60 + 1)}
    due = [at("08:00") + timedelta(minutes=n + 1) for n in range((latest - at("08:00")).seconds // 60)]
    assert sorted([*simulation.fired, *skipped]) == due
