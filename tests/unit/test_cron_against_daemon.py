"""`next_fire` against a model of Debian's daemon, which wakes each minute and looks at the clock.

The model shares no parsing or zone arithmetic with Belfry: each field is drawn together with its meaning.
"""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from itertools import pairwise

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from belfry.core.cron import next_fire, parse_cron
from belfry.core.zones import zone_named

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
# Changes at night, at midnight, at a quarter to the hour, by half an hour and by two hours.
ZONES = [
    "America/New_York", "Europe/Berlin", "Europe/Dublin", "America/Santiago", "Africa/Cairo", "America/Nuuk",
    "Pacific/Chatham", "Australia/Lord_Howe", "Antarctica/Troll",
]  # fmt: skip


@dataclass(frozen=True)
class Drawn:
    text: str
    values: frozenset


@dataclass(frozen=True)
class Entry:
    minute: Drawn
    hour: Drawn
    day: Drawn
    month: Drawn
    weekday: Drawn

    @property
    def text(self):
        return " ".join(part.text for part in (self.minute, self.hour, self.day, self.month, self.weekday))

    def matches_date(self, when):
        by_day = when.day in self.day.values
        by_weekday = bool({when.isoweekday(), when.isoweekday() % 7} & self.weekday.values)
        one_is_unused = {"*", "*/1"} & {*self.day.text.split(","), *self.weekday.text.split(",")}
        return when.month in self.month.values and (by_day and by_weekday if one_is_unused else by_day or by_weekday)

    def matches(self, wall):
        return wall.minute in self.minute.values and wall.hour in self.hour.values and self.matches_date(wall)


def daemon_fires(entry, zone, start, end):
    follows_clock = entry.minute.text.startswith("*") or entry.hour.text.startswith("*")
    dealt_with = start.astimezone(zone).replace(tzinfo=None)
    for tick in range(1, (end - start) // MINUTE + 1):
        now = start + tick * MINUTE
        wall = now.astimezone(zone).replace(tzinfo=None)
        # Several after a jump forwards; none after a jump back, until the clock has caught up.
        new_minutes = [dealt_with + n * MINUTE for n in range(1, (wall - dealt_with) // MINUTE + 1)]
        dealt_with = max(dealt_with, wall)
        if any(map(entry.matches, [wall] if follows_clock else new_minutes)):
            yield now


@cache
def clock_changes(zone):
    hours = [datetime(2027, 1, 1, tzinfo=UTC) + n * HOUR for n in range(365 * 24)]
    return [b for a, b in pairwise(hours) if a.astimezone(zone).utcoffset() != b.astimezone(zone).utcoffset()]


def drawn_fields(low, high, likely=()):
    numbers = st.sampled_from(likely) | st.integers(low, high) if likely else st.integers(low, high)
    steps = st.integers(1, high)

    def span(a, b, step):
        return Drawn(f"{min(a, b)}-{max(a, b)}/{step}", frozenset(range(min(a, b), max(a, b) + 1, step)))

    def listed(items):
        return Drawn(",".join(item.text for item in items), frozenset().union(*(item.values for item in items)))

    items = st.one_of(
        numbers.map(lambda number: Drawn(str(number), frozenset([number]))),
        st.builds(span, numbers, numbers, st.just(1) | steps),
        steps.map(lambda step: Drawn(f"*/{step}", frozenset(range(low, high + 1, step)))),
        star(low, high),
    )
    return st.lists(items, min_size=1, max_size=3).map(listed)


def star(low, high):
    return st.just(Drawn("*", frozenset(range(low, high + 1))))


minutes, hours = drawn_fields(0, 59, likely=[0, 15, 30, 45, 59]), drawn_fields(0, 23, likely=[23, 0, 1, 2, 3])
days, months, weekdays = drawn_fields(1, 31, likely=[28, 29, 30, 31]), drawn_fields(1, 12), drawn_fields(0, 7)
nightly_entries = st.builds(Entry, minutes, hours, star(1, 31), star(1, 12), star(0, 7) | weekdays)
dated_entries = st.builds(Entry, minutes, hours, days, months, star(0, 7) | weekdays)


def can_fire(entry):
    return any(entry.matches_date(date(2028, 1, 1) + n * DAY) for n in range(366))


@settings(max_examples=400)
@given(nightly_entries, st.sampled_from(ZONES), st.integers(0, 1), st.lists(st.integers(-10_800, 7_200), max_size=5))
def test_fires_around_a_clock_change_are_the_daemons(entry, zone_name, which_change, restarts):
    cron, zone = parse_cron(entry.text), zone_named(zone_name)
    change = clock_changes(zone)[which_change]
    start, end = change - 4 * HOUR, change + 4 * HOUR
    expected = list(daemon_fires(entry, zone, start, end))

    for after in [start, *expected[::7], *expected[-1:], *(change + timedelta(seconds=n) for n in restarts)]:
        fire = next_fire(cron, zone, after)
        assert (fire if fire <= end else None) == next((due for due in expected if due > after), None)


@settings(max_examples=200)
@given(dated_entries, st.dates(date(2027, 1, 1), date(2101, 1, 1)))
def test_the_next_date_is_the_one_found_by_turning_the_calendar(entry, today):
    assume(can_fire(entry))
    expected = today + DAY
    while not entry.matches_date(expected):
        expected += DAY

    tonight = datetime(today.year, today.month, today.day, 23, 59, tzinfo=UTC)
    fire = next_fire(parse_cron(entry.text), zone_named("UTC"), tonight)
    assert (fire.date(), fire.hour, fire.minute) == (expected, min(entry.hour.values), min(entry.minute.values))


@settings(max_examples=200)
@given(dated_entries)
def test_the_normalised_form_is_the_same_schedule(entry):
    assume(can_fire(entry))
    cron = parse_cron(entry.text)
    assert parse_cron(cron.normalised) == cron
    assert "7" not in cron.normalised.split()[-1], "Kubernetes refuses 7 as Sunday"
