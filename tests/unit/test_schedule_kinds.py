from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from belfry.core.instants import parse_instant
from belfry.core.zones import zone_named
from support.kube import project, trigger
from support.simulation import Simulation, at


def quick(written, **more):
    simulation = Simulation(written, **more)
    simulation.runs_end_at_once = True
    return simulation.look()


@pytest.mark.parametrize(
    ("run_at", "zone", "fires"),
    [
        ("2027-05-06T10:00", "America/Chicago", "2027-05-06T15:00"),
        ("2027-05-06 10:00:00+02:00", "America/Chicago", "2027-05-06T08:00"),
        ("2027-05-06t10:00:00.2z", "UTC", "2027-05-06T10:00:01"),
        ("2027-03-28T02:30", "Europe/Berlin", "2027-03-28T01:00"),
        ("2027-10-31T02:30", "Europe/Berlin", "2027-10-31T00:30"),
    ],
)
def test_a_one_off_fires_once_and_is_finished(run_at, zone, fires):
    simulation = quick(trigger(runAt=run_at, timeZone=zone)).run_until("2028-01-01T00:00").restart("2028-01-01T00:00")
    assert (simulation.fired, simulation.skips()) == ([at(fires)], [])
    assert (simulation.condition("Ready").status, simulation.condition("Armed").reason) == ("True", "Finished")


def test_a_one_off_older_than_its_object_is_recorded_and_does_not_fire():
    simulation = quick(trigger(runAt="2027-03-01T07:59:00Z"))
    assert (simulation.fired, simulation.status.last_skip.reason, len(simulation.skips())) == ([], "RunAtPassed", 1)


def test_a_one_off_missed_by_downtime_is_caught_up():
    assert Simulation(trigger(runAt="2027-03-01T08:30:00Z")).restart("09:00").fired == [at("08:30")]


def test_a_finished_one_off_stays_so_when_enabled_again_and_a_new_time_arms_it():
    simulation = quick(trigger(runAt="2027-03-01T09:00:00Z")).run_until("09:10").edit(enabled=False).edit(enabled=True)
    assert (simulation.status.armed, simulation.skips()) == (False, [])
    simulation.edit(trigger={"runAt": "2027-03-01T10:00:00Z"})
    assert simulation.run_until("12:00").fired == [at("09:00"), at("10:00")]


@pytest.mark.parametrize("run_at", ["2027", "12:30", "2027-03-01", "2027-02-30T10:00", "tomorrow"])
def test_a_run_at_that_is_no_instant_stalls(run_at):
    assert "spec.trigger.runAt" in quick(trigger(runAt=run_at)).condition("Stalled").message


@given(st.text("0123456789-T:+Z. ", max_size=14))
def test_reading_a_time_gives_whole_seconds_or_a_value_error(tail):
    try:
        moment = parse_instant(f"2027-03-01T09:{tail}", zone_named("Europe/Berlin"))
    except ValueError:
        return
    assert (moment.microsecond, moment.utcoffset()) == (0, timedelta())


def test_once_goes_on_until_a_run_succeeds():
    simulation = Simulation(trigger(once=True)).run_until("09:30").finish("Failed").run_until("10:30").finish()
    assert simulation.run_until("15:00").restart("16:00").fired == [at("09:00"), at("10:00")]
    assert simulation.condition("Armed").reason == "Finished"


@pytest.mark.parametrize("policy", ["allow", "queue"])
def test_once_starts_no_second_run_beside_the_first(policy):
    simulation = Simulation(trigger(once=True, spec={"concurrency": {"policy": policy}})).run_until("10:30").finish()
    assert simulation.run_until("15:00").fired == [at("09:00")]


def test_once_counts_a_success_that_comes_while_paused():
    simulation = Simulation(trigger(once=True)).run_until("09:30").annotate("paused", "true").finish().look()
    assert simulation.annotate("paused", "false").run_until("15:00").fired == [at("09:00")]


def test_jitter_is_one_stable_offset_per_trigger():
    offsets = set()
    for name in "abcdefgh":
        first, second = quick(trigger(name, cron="0 * * * *", jitter="5m")).run_until("10:30").fired
        assert second - first == timedelta(hours=1)
        offsets.add(first - at("09:00"))
    assert len(offsets) > 4
    assert all(timedelta() <= offset < timedelta(minutes=5) for offset in offsets)


def test_editing_the_jitter_fires_no_slot_twice():
    simulation = quick(trigger(cron="0 9 * * *", jitter="1s")).run_until("09:00:02").edit(trigger={"jitter": "2h"})
    assert simulation.run_until("23:00").fired == [at("09:00")]


def test_the_projects_zone_is_the_default():
    status = quick(trigger(cron="0 18 * * *"), project=project(timeZone="Asia/Singapore")).status
    assert status.next_fire_time == at("10:00")


@pytest.mark.parametrize(
    ("when", "armed"),
    [({"cron": "@daily"}, False), ({"interval": "1h"}, False), ({"runAt": "2028-01-01T00:00Z"}, True)],
)
def test_allow_cron_false_leaves_one_offs(when, armed):
    assert quick(trigger(**when), project=project(limits={"allowCron": False})).status.armed == armed


def test_a_field_of_another_type_is_named():
    assert "spec.trigger.cron: belongs to type schedule" in (
        quick(trigger(type="event", on="onArchive", cron="@daily")).condition("Stalled").message
    )


def test_only_a_schedule_has_the_keepers_tools():
    assert quick(trigger(type="event", true="onArchive")).status.tools == []


def test_once_is_not_finished_by_a_run_of_the_schedule_before():
    simulation = Simulation(trigger(runAt="2027-03-01T09:00:00Z", once=True)).run_until("09:10")
    simulation.edit(trigger={"runAt": "2027-03-01T12:00:00Z"}).finish()
    assert simulation.run_until("13:00").fired == [at("09:00"), at("12:00")]


def test_a_success_while_the_project_is_missing_finishes_only_a_trigger_with_once():
    for once in (True, False):
        simulation = Simulation(trigger(once=once)).run_until("09:10").finish()
        simulation.project = None
        assert bool(simulation.look().status.finished) == once
