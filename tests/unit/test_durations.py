from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from belfry.core.durations import LONGEST, format_duration, parse_duration


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("1s", 1),
        ("90m", 5_400),
        ("1h30m", 5_400),
        ("1h 30m", 5_400),
        ("0h30m", 1_800),
        ("30 M", 1_800),
        (" 2d\n", 172_800),
        ("1d2h3m4s", 93_784),
        ("3650d", 315_360_000),
    ],
)
def test_a_duration_is_read(written, seconds):
    assert parse_duration(written) == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("written", "mend"),
    [
        ("30", 'write "30s" for seconds or "30m" for minutes'),
        ("1.5h", 'did you mean "1h30m"?'),
        ("1w", 'did you mean "7d"?'),
        ("30min", 'did you mean "30m"?'),
        ("2 Hours", 'did you mean "2h"?'),
        ("30m1h", 'did you mean "1h30m"?'),
        ("2000ms", 'did you mean "2s"?'),
        ("500ms", "the least is 1s"),
        ("0m", "the least is 1s"),
        ("3650d1s", "the most is 3650d"),
        ("99999999999999999999d", "the most is 3650d"),
        ("600w", "the most is 3650d"),
        ("", "such as 30s"),
        ("-5m", "such as 30s"),
        ("1h30", "such as 30s"),
        ("1month", "such as 30s"),
        ("\N{FULLWIDTH DIGIT FIVE}m", "such as 30s"),
        ("5\N{LATIN SMALL LETTER LONG S}", "such as 30s"),
    ],
)
def test_a_refusal_gives_the_value_and_the_mend(written, mend):
    with pytest.raises(ValueError, match=r'^"') as refusal:
        parse_duration(written)
    assert str(refusal.value).startswith(f'"{written}"')
    assert mend in str(refusal.value)


@pytest.mark.parametrize(
    ("seconds", "written"),
    [(5_400, "1h30m"), (86_400, "1d"), (86_401, "1d1s"), (59.9, "59s"), (0, "0s"), (-0.5, "0s"), (-90, "-1m30s")],
)
def test_a_span_is_written_in_its_largest_units(seconds, written):
    assert format_duration(timedelta(seconds=seconds)) == written


@given(st.integers(1, int(LONGEST.total_seconds())))
def test_what_is_written_reads_back(seconds):
    assert parse_duration(format_duration(timedelta(seconds=seconds))) == timedelta(seconds=seconds)
