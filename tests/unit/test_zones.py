import zoneinfo
from datetime import datetime, timedelta
from importlib.resources import files

import pytest

from belfry.core.zones import instants_showing, jump_over, zone_named


def test_a_zone_keeps_its_name_and_identity():
    assert zone_named("Asia/Singapore").key == "Asia/Singapore"
    assert zone_named("Asia/Singapore") is zone_named("Asia/Singapore")


@pytest.fixture
def host_that_puts_tokyo_on_utc(tmp_path):
    (tmp_path / "Asia").mkdir()
    (tmp_path / "Asia/Tokyo").write_bytes(files("tzdata").joinpath("zoneinfo/UTC").read_bytes())
    zoneinfo.reset_tzpath([str(tmp_path)])
    zone_named.cache_clear()
    yield
    zoneinfo.reset_tzpath()


@pytest.mark.usefixtures("host_that_puts_tokyo_on_utc")
def test_the_hosts_zone_files_are_not_read():
    assert datetime(2027, 1, 1, tzinfo=zoneinfo.ZoneInfo.no_cache("Asia/Tokyo")).utcoffset() == timedelta(0)
    assert datetime(2027, 1, 1, tzinfo=zone_named("Asia/Tokyo")).utcoffset() == timedelta(hours=9)


@pytest.mark.parametrize(
    ("name", "mend"),
    [
        ("Americas/Chicago", 'did you mean "America/Chicago"?'),
        ("europe/berlin", 'did you mean "Europe/Berlin"?'),
        ("utc", 'did you mean "UTC"?'),
        ("New York", 'did you mean "America/New_York"?'),
        ("UTC+2", "rather than an offset"),
        ("+02:00", "rather than an offset"),
        ("", "use an IANA name"),
        ("localtime", "use an IANA name"),
        ("Factory", "use an IANA name"),
        ("right/UTC", "use an IANA name"),
        ("America", "use an IANA name"),
        ("../zones", "use an IANA name"),
    ],
)
def test_an_unknown_name_is_refused_with_the_mend(name, mend):
    with pytest.raises(ValueError, match="unknown time zone") as refusal:
        zone_named(name)
    assert mend in str(refusal.value)


@pytest.mark.parametrize(
    ("wall", "expected"),
    [
        ("2026-05-06T10:00", ["2026-05-06T15:00Z"]),
        ("2027-03-14T02:30", []),
        ("2027-11-07T01:30", ["2027-11-07T06:30Z", "2027-11-07T07:30Z"]),
    ],
)
def test_a_clock_shows_a_time_once_never_or_twice(wall, expected):
    found = instants_showing(datetime.fromisoformat(wall), zone_named("America/Chicago"))
    assert list(found) == [datetime.fromisoformat(text) for text in expected]


@pytest.mark.parametrize("wall", ["2027-03-14T02:00", "2027-03-14T02:30", "2027-03-14T02:59:59.5"])
def test_every_skipped_time_has_the_same_jump(wall):
    jump = jump_over(datetime.fromisoformat(wall), zone_named("America/Chicago"))
    assert jump == datetime.fromisoformat("2027-03-14T08:00Z")
