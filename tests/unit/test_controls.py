import pytest

from belfry.core.admission import Load
from support.kube import trigger
from support.simulation import Simulation, at


def hourly(**more):
    simulation = Simulation(trigger(**more))
    simulation.runs_end_at_once = True
    return simulation.run_until("08:10")


def test_paused_slots_are_not_owed_and_the_next_one_fires():
    simulation = hourly(cron="0 * * * *").annotate("paused", "True").run_until("10:30")
    assert (simulation.condition("Ready").status, simulation.condition("Armed").reason) == ("True", "Paused")
    assert simulation.annotate("paused", "").run_until("11:30").fired == [at("11:00")]


@pytest.mark.parametrize(("name", "value"), [("paused", "yes"), ("snooze-until", "2027-03-01T12:00")])
def test_a_mistyped_hold_holds(name, value):
    simulation = hourly().annotate(name, value).run_until("13:00")
    assert simulation.fired == []
    assert f"belfry.dev/{name}" in simulation.condition("Stalled").message


@pytest.mark.parametrize(
    ("until", "fires"),
    [
        ("11:20", ["11:20", "12:00", "13:00"]),
        ("11:00", ["11:00", "12:00", "13:00"]),
        ("08:30", ["08:30", "10:00", "11:00", "12:00", "13:00"]),
    ],
)
def test_a_snooze_moves_the_next_fire_and_the_schedule_keeps_its_phase(until, fires):
    simulation = hourly().annotate("snooze-until", f"2027-03-01T{until}:00Z")
    assert (simulation.status.next_fire_time, simulation.condition("Armed").reason) == (at(until), "Snoozed")
    assert (simulation.run_until("13:10").fired, simulation.skips()) == ([at(time) for time in fires], [])


def test_a_snooze_into_the_past_does_nothing():
    assert hourly().annotate("snooze-until", "2027-03-01T08:05:00Z").run_until("09:10").fired == [at("09:00")]


def test_a_snooze_that_is_called_off_owes_nothing():
    simulation = (
        hourly().annotate("snooze-until", "2027-03-01T15:00:00Z").run_until("10:30").annotate("snooze-until", "")
    )
    assert (simulation.run_until("11:10").fired, simulation.status.last_skip.reason) == ([at("11:00")], "Snoozed")


def test_a_snoozed_fire_survives_a_crash_and_downtime():
    simulation = hourly().annotate("snooze-until", "2027-03-01T11:20:00Z").look("11:25", crash=True).restart("11:30")
    assert simulation.run_until("12:10").fired == [at("11:20"), at("12:00")]


@pytest.mark.parametrize("until", ["08:30", "12:00"])
def test_a_snoozed_one_off_fires_once(until):
    simulation = hourly(runAt="2027-03-01T10:00:00Z").annotate("snooze-until", f"2027-03-01T{until}:00Z")
    assert simulation.run_until("09:00").edit(enabled=False).edit(enabled=True).run_until("20:00").fired == [at(until)]


def test_each_new_request_fires_once_enabled_or_not():
    simulation = hourly(spec={"enabled": False})
    for value in ("2027-03-01T08:10:00Z", "2027-03-01T08:10:00.5Z", "2027-03-01T08:10:00Z", "1803888600"):
        simulation.annotate("run-requested", value).restart("08:10")
    assert len(simulation.fired) == 3


def test_a_request_does_not_fire_again_after_a_crash_or_once_its_job_is_pruned():
    simulation = hourly()
    simulation.body["metadata"]["annotations"] = {"belfry.dev/run-requested": "2027-03-01T08:10:00Z"}
    fired = simulation.look(crash=True).restart("08:11").run_until("20:30").restart("20:31").fired
    assert fired == [at("08:10"), *(at(f"{hour:02}:00") for hour in range(9, 21))]


def test_a_request_older_than_the_object_is_ignored():
    assert hourly().annotate("run-requested", "2027-02-01T00:00:00Z").fired == []


def test_a_request_that_is_no_time_is_recorded_and_leaves_the_schedule_armed():
    status = hourly().annotate("run-requested", "now").status
    assert (status.armed, status.last_skip.reason) == (True, "InvalidRequest")


def test_requests_wait_their_turn_and_none_is_lost():
    simulation = hourly(spec={"enabled": False})
    simulation.load = Load(running=10)
    simulation.annotate("run-requested", "2027-03-01T08:10:00Z").annotate("run-requested", "2027-03-01T08:10:01Z")
    assert (simulation.fired, simulation.status.waiting.reason) == ([], "ProjectFull")
    simulation.load = Load()
    assert len(simulation.look().fired) == 2
