"""Which expressions are accepted, how they are normalised, and what a refusal says."""

import pytest

from belfry.core.cron import parse_cron


@pytest.mark.parametrize(
    ("written", "normalised"),
    [
        ("  0\t9 * *  MON-Fri\n", "0 9 * * 1-5"),
        ("05 09 * jan,JUL *", "5 9 * 1,7 *"),
        ("0 0 * * 7", "0 0 * * 0"),
        ("0 0 * * 5-7", "0 0 * * 0,5,6"),
        ("0 0 * * 1-7", "0 0 * * *"),
        ("0 0 * * 1/2", "0 0 * * 1,3,5"),
        ("0 9-9 * jan-jan 1-1", "0 9 * 1 1"),
        ("5/15 * * * *", "5,20,35,50 * * * *"),
        ("0 0 ? * mon", "0 0 * * 1"),
        ("0 0 1 * ?", "0 0 1 * *"),
        ("0,15,30,45 * * * *", "*/15 * * * *"),
        ("*/1 0-23 * * *", "* * * * *"),
        ("15 0-23 * * *", "15 0-23 * * *"),
        ("*/90 * * * *", "0 * * * *"),
        ("*/90 9 * * *", "*/60 9 * * *"),
        ("5 */12,3 * * *", "5 */24,3,12 * * *"),
        ("0 0 1-31 * 1", "0 0 * * *"),
        ("0 0 31 2 1", "0 0 * 2 1"),
        ("0 0 30,31 2,4 *", "0 0 30 4 *"),
        ("0 0 1-30 4 *", "0 0 * 4 *"),
        ("0 0 31 1,3,5,7,8,10,12 *", "0 0 31 * *"),
        ("@hourly", "0 * * * *"),
        ("@daily", "0 0 * * *"),
        ("@midnight", "0 0 * * *"),
        ("@weekly", "0 0 * * 0"),
        ("@monthly", "0 0 1 * *"),
        ("@yearly", "0 0 1 1 *"),
        ("@annually", "0 0 1 1 *"),
    ],
)
def test_equal_schedules_have_one_spelling(written, normalised):
    assert parse_cron(written).normalised == normalised
    assert {parse_cron(written)} == {parse_cron(normalised)}


@pytest.mark.parametrize(
    ("written", "fixed_time"),
    [("0 9 * * *", True), ("0-59 0-23 * * *", True), ("@daily", True), ("@hourly", False), ("*/20 2 * * *", False)],
)
def test_a_time_is_fixed_unless_minute_or_hour_begins_with_a_star(written, fixed_time):
    assert parse_cron(written).fixed_time is fixed_time


@pytest.mark.parametrize(
    ("written", "mend"),
    [
        ("", "5 fields, not 0"),
        ("0 9 * *", "5 fields, not 4"),
        ("0 0 9 * * *", "none for seconds"),
        ("TZ=UTC 0 9 * * *", "set the time zone on its own"),
        ("0 22-2 * * *", 'write it as "0-2,22,23"'),
        ("0 22-4/2 * * *", 'write it as "0,2,4,22"'),
        ("0 0 * * fri-mon", 'write it as "0,1,5,6"'),
        ("0 0 * * sat-sun", 'write it as "0,6"'),
        ("0 0 * * 7/2", "start it at 0"),
        ("? 0 * * *", 'write "*" as the minute'),
        ("0 0 L * *", "L (last)"),
        ("0 0 * * 5L", "L (last)"),
        ("0 0 * * L5", "L (last)"),
        ("0 0 15W * *", "W (nearest weekday)"),
        ("0 0 * * 5#3", "# (nth weekday)"),
        ("H * * * *", "choose a number"),
        ("R * * * *", "choose a number"),
        ("*/00 0 * * *", "step of zero"),
        ("0 24 * * *", "use 0-23"),
        ("0 0 0 * *", "use 1-31"),
        ("0 0 * * 8", "use 0-7 or sun-sat"),
        ("0 0 * * monday", 'did you mean "mon"?'),
        ("1,,2 * * * *", 'cannot read the minute ""'),
        ("\N{ARABIC-INDIC DIGIT FIVE} * * * *", "cannot read the minute"),
        ("0 0 30 2 *", "never occurs: February has at most 29 days"),
        ("@every 30m", "use an interval"),
        ("@reboot", "the macros are @hourly"),
        ("@DAILY", 'did you mean "@daily"?'),
    ],
)
def test_a_refusal_gives_the_value_and_the_mend(written, mend):
    with pytest.raises(ValueError, match=r'^"') as refusal:
        parse_cron(written)
    assert str(refusal.value).startswith(f'"{written}"')
    assert mend in str(refusal.value)


def test_a_date_that_never_occurs_is_explained():
    with pytest.raises(ValueError, match=r'^"0 0 31 4 \*" never occurs: April has 30 days$'):
        parse_cron("0 0 31 4 *")


def test_a_step_wider_than_its_field_is_a_warning():
    (warning,) = parse_cron("*/90 * * * *").warnings
    assert '"*/90" is wider than the minute field, so it means only 0' in warning


@pytest.mark.parametrize("written", ["*/45 * * * *", "*/60 * * * *", "0 */24 * * *", "0 0 * * */7"])
def test_a_step_that_fits_is_no_warning(written):
    assert parse_cron(written).warnings == ()
