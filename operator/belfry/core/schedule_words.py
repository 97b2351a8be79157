"""A schedule in plain words, so that a reviewer need not read cron."""

import calendar
from collections.abc import Callable, Sequence

from belfry.core.cron import Cron
from belfry.core.cron_fields import DAY, HOUR, MINUTE, MONTH, WEEKDAY, Values, write_ranges
from belfry.core.schedules import CronSchedule, OneOff, Schedule

_MOST_TIMES_LISTED = 6


def in_words(schedule: Schedule) -> str:
    if isinstance(schedule, CronSchedule):
        return f"{_times(schedule.cron)}, {_days(schedule.cron)} ({schedule.zone.key})"
    if isinstance(schedule, OneOff):
        return f"once, {schedule.label}"
    return f"{schedule.label}, counted from arming"


def _times(cron: Cron) -> str:
    minutes, hours = sorted(cron.minutes), sorted(cron.hours)
    if len(minutes) * len(hours) <= _MOST_TIMES_LISTED:
        return "at " + _joined([f"{hour:02}:{minute:02}" for hour in hours for minute in minutes])
    step = 60 // len(minutes)
    some_hours = cron.hours != HOUR.everything
    if step < 60 and 60 % step == 0 and cron.minutes == MINUTE.every(step):
        every = "every minute" if step == 1 else f"every {step} minutes"
        return every + (f" in {_numbered('hour', cron.hours)}" if some_hours else "")
    return f"at {_numbered('minute', cron.minutes)} of {_numbered('hour', cron.hours) if some_hours else 'every hour'}"


def _days(cron: Cron) -> str:
    days = []
    if cron.days != DAY.everything:
        days.append(f"on {_numbered('day', cron.days)} of the month")
    if cron.weekdays != WEEKDAY.everything:
        # Counted from Monday, so that a weekend is "Saturday and Sunday".
        days.append("on " + _spans(frozenset((day - 1) % 7 for day in cron.weekdays), calendar.day_name.__getitem__))
    months = "" if cron.months == MONTH.everything else f", in {_spans(cron.months, calendar.month_name.__getitem__)}"
    return (" and also ".join(days) or "every day") + months


def _numbered(unit: str, values: Values) -> str:
    return f"{unit}{'s' * (len(values) > 1)} {_spans(values, str)}"


def _spans(values: Values, name: Callable[[int], str]) -> str:
    return _joined([" to ".join(name(int(end)) for end in span.split("-")) for span in write_ranges(values).split(",")])


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
