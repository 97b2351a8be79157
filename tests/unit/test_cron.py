"""When expressions fire: the recorded cases, the day fields, and faults that other schedulers have had."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from belfry.core.cron import next_fire, parse_cron
from belfry.core.zones import zone_named

CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "cases/cron.jsonl").read_text().splitlines()]


def fires(expression, zone_name, after, count):
    cron, zone, found = parse_cron(expression), zone_named(zone_name), [datetime.fromisoformat(after)]
    for _ in range(count):
        found.append(next_fire(cron, zone, found[-1]))
    return found[1:]


def instants(texts):
    return [datetime.fromisoformat(text) for text in texts]


@pytest.mark.parametrize("case", [case for case in CASES if "next" in case], ids=lambda case: case["id"])
def test_recorded_case_fires(case):
    assert fires(case["cron"], case["timeZone"], case["after"], len(case["next"])) == instants(case["next"])


@pytest.mark.parametrize("case", [case for case in CASES if "error" in case], ids=lambda case: case["id"])
def test_recorded_case_is_refused(case):
    with pytest.raises(ValueError, match=r'^"|^unknown time zone'):
        fires(case["cron"], case["timeZone"], case["after"], 1)


# March 2027 begins on a Monday.
@pytest.mark.parametrize(
    ("expression", "days_of_march"),
    [
        ("0 0 */2 * 1", [1, 3, 5, 7, 8, 9]),
        ("0 0 1 * */2", [1, 2, 4, 6, 7, 9]),
        ("0 0 1-7 * */7", [1, 2, 3, 4, 5, 6, 7, 14]),
        ("0 0 1-31 * */2", [1, 2, 3, 4, 5, 6, 7]),
        ("0 0 */2 * 0-6", [1, 2, 3, 4, 5, 6, 7]),
        ("0 0 1,* * 1", [1, 8, 15]),
        ("0 0 */1 * 1", [1, 8, 15]),
        ("0 0 ? * 1", [1, 8, 15]),
        ("0 16 */2 * SAT", [1, 3, 5, 6, 7, 9]),
        ("0 0 * * 5-7", [5, 6, 7, 12]),
        ("0 0 * * 0", [7, 14]),
    ],
)
def test_day_fields_combine_as_in_kubernetes(expression, days_of_march):
    found = fires(expression, "UTC", "2027-02-28T23:59Z", len(days_of_march))
    assert [(fire.month, fire.day) for fire in found] == [(3, day) for day in days_of_march]


FAULTS_ELSEWHERE = {
    "a skipped time runs once": (
        "0 2 * * *", "US/Pacific", "2027-03-13T12:00-08:00", ["2027-03-14T03:00-07:00", "2027-03-15T02:00-07:00"]),
    "a skipped Sunday is kept": ("0 2 * * 0-5", "US/Pacific", "2027-03-12T12:00-08:00", ["2027-03-14T03:00-07:00"]),
    "a repeated hour is not lost": (
        "*/5 * * * *", "Europe/Zurich", "2027-10-31T02:55+02:00", ["2027-10-31T02:00+01:00"]),
    "the hour does not slip": (
        "0 20 * * *", "Europe/Paris", "2027-03-27T12:00+01:00", ["2027-03-27T20:00+01:00", "2027-03-28T20:00+02:00"]),
    "a half-hour change": ("0 * * * *", "Australia/Lord_Howe", "2027-10-03T01:43+10:30", ["2027-10-03T03:00+11:00"]),
    "next is never past": ("30 * * * *", "Europe/Helsinki", "2027-10-31T03:45+02:00", ["2027-10-31T04:30+02:00"]),
    "steps go on in spring": ("20 */4 * * *", "US/Pacific", "2027-03-14T00:20-08:00", ["2027-03-14T04:20-07:00"]),
    "steps go on in autumn": ("20 */4 * * *", "US/Pacific", "2027-11-07T00:20-07:00", ["2027-11-07T04:20-08:00"]),
    "not stuck after autumn": ("0 7-21 * * *", "Europe/Paris", "2027-10-30T21:00+02:00", ["2027-10-31T07:00+01:00"]),
    "a short day is kept": ("0 12 * * 0", "Europe/Berlin", "2027-03-21T12:00+01:00", ["2027-03-28T12:00+02:00"]),
    "a step restarts each month": ("0 0 */10 * *", "UTC", "2027-02-21T00:00Z", ["2027-03-01T00:00Z"]),
    "gaps are uneven": (
        "30 6-16/4 * * 1-5", "UTC", "2027-03-05T07:00Z",
        ["2027-03-05T10:30Z", "2027-03-05T14:30Z", "2027-03-08T06:30Z"]),
    "once a day in a fixed offset": (
        "35 5 * * *", "Etc/GMT-1", "2027-03-01T00:00Z", ["2027-03-01T04:35Z", "2027-03-02T04:35Z"]),
    "2100 is no leap year": ("0 0 29 2 *", "UTC", "2096-03-01T00:00Z", ["2104-02-29T00:00Z"]),
    "a whole day is skipped": ("0 9 30 12 *", "Pacific/Apia", "2011-12-01T00:00Z", ["2011-12-31T00:00+14:00"]),
}  # fmt: skip


@pytest.mark.parametrize("situation", FAULTS_ELSEWHERE)
def test_fault_of_another_scheduler_is_absent(situation):
    expression, zone_name, after, expected = FAULTS_ELSEWHERE[situation]
    assert fires(expression, zone_name, after, len(expected)) == instants(expected)


def test_a_time_that_both_changes_touch_fires_once_on_each_day_of_the_year():
    found = fires("30 2 * * *", "Europe/Berlin", "2027-01-01T00:00+01:00", 365)
    assert [fire.astimezone(zone_named("Europe/Berlin")).timetuple().tm_yday for fire in found] == list(range(1, 366))


def test_the_cache_tells_the_two_passes_of_a_repeated_time_apart():
    cron, zone = parse_cron("* * * * *"), zone_named("America/New_York")
    first_pass = datetime(2027, 11, 7, 1, 30, tzinfo=zone)
    assert next_fire(cron, zone, first_pass) == datetime(2027, 11, 7, 5, 31, tzinfo=UTC)
    assert next_fire(cron, zone, first_pass.replace(fold=1)) == datetime(2027, 11, 7, 6, 31, tzinfo=UTC)


def test_a_microsecond_decides_whether_a_fire_is_ahead():
    assert fires("0 9 * * *", "UTC", "2027-03-01T08:59:59.999999Z", 1) == instants(["2027-03-01T09:00Z"])
    assert fires("0 9 * * *", "UTC", "2027-03-01T09:00:00.000001Z", 1) == instants(["2027-03-02T09:00Z"])


def test_the_answer_is_in_utc():
    assert fires("0 9 * * *", "Asia/Tokyo", "2027-03-01T00:00+09:00", 1)[0].tzinfo is UTC


def test_a_time_without_an_offset_is_refused():
    with pytest.raises(ValueError, match="has no offset"):
        fires("0 9 * * *", "UTC", "2027-03-01T00:00", 1)


@pytest.mark.parametrize(
    ("zone_name", "after"),
    [("UTC", "9999-12-31T23:30Z"), ("US/Pacific", "9999-12-31T20:00Z"), ("US/Pacific", "0001-01-01T00:00Z")],
)
def test_the_ends_of_the_calendar_are_a_value_error(zone_name, after):
    with pytest.raises(ValueError, match="years 1 to 9999"):
        fires("0 23 * * *", zone_name, after, 1)
