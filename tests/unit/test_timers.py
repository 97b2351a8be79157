from datetime import timedelta

from belfry.controller.timers import Timers
from support.simulation import at


def test_only_the_latest_wish_of_a_trigger_wakes_it():
    timers = Timers()
    for minute in range(200):
        timers.set("moved", at("09:00") + timedelta(minutes=minute))
    timers.set("dropped", at("09:00"))
    timers.set("dropped", None)
    timers.set("kept", at("10:00"))
    assert (timers.pop_due(at("12:00")), timers.pop_due(at("13:00")), timers.first()) == (["kept"], ["moved"], None)


def test_sleeps_are_short_and_the_last_is_shorter():
    timers = Timers()
    timers.set("key", at("09:00"))
    assert [timers.sleep_seconds(at(now)) for now in ("08:00", "08:59:57", "08:59:59.5", "09:01")] == [5, 2.1, 0.5, 0]
