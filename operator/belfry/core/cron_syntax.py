"""What a cron expression means on a calendar. Libraries disagree on that, so none of them sees the user's text."""

import calendar
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, lru_cache

from belfry.core.cron_fields import DAY, FIELDS, HOUR, MINUTE, MONTH, WEEKDAY, Field, Reading, Values, write_ranges
from belfry.core.quoting import quoted

MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_LEAP_YEAR = 2000
_MOST_DAYS_IN = {month: calendar.monthrange(_LEAP_YEAR, month)[1] for month in MONTH.everything}


@dataclass(frozen=True)
class Cron:
    """Equal for equal schedules, however they were spelled. If both day fields leave days out, either may match."""

    minutes: Values
    hours: Values
    days: Values
    months: Values
    weekdays: Values
    fixed_time: bool
    """Neither minute nor hour began with a star. Such a time fires once even if a clock change skips or repeats it."""
    warnings: tuple[str, ...] = field(default=(), compare=False)

    @cached_property
    def normalised(self) -> str:
        """Five numeric fields that mean the same to `parse_cron` and, clock changes aside, to a CronJob."""
        if self.fixed_time:
            time = f"{write_ranges(self.minutes)} {write_ranges(self.hours)}"
        else:
            time = _starred_time(self.minutes, self.hours)
        return f"{time} {DAY.write(self.days)} {MONTH.write(self.months)} {WEEKDAY.write(self.weekdays)}"


@lru_cache(maxsize=4096)
def parse_cron(text: str) -> Cron:
    """Raises ValueError, with the value and the mend, for anything but five fields or a macro that can fire."""
    try:
        written = _five_fields(text)
        readings = [kind.read(part) for kind, part in zip(FIELDS, written, strict=True)]
    except ValueError as fault:
        raise ValueError(f"{quoted(text)}: {fault}") from None
    minute, hour, day, month, weekday = readings
    if weekday.unrestricted and not day.values & _days_in(month.values):
        raise ValueError(f"{quoted(text)} never occurs: {_month_lengths(month.values)}")
    days, weekdays = _days_that_count(day, weekday, month.values)
    return Cron(
        minutes=minute.values,
        hours=hour.values,
        days=days,
        months=_months_that_count(month.values, days) if weekdays == WEEKDAY.everything else month.values,
        weekdays=weekdays,
        fixed_time=not any(part.startswith("*") for part in written[:2]),
        warnings=tuple(warning for reading in readings for warning in reading.warnings),
    )


def _five_fields(text: str) -> list[str]:
    parts = text.split()
    if parts and parts[0].startswith("@"):
        return _expand_macro(parts).split()
    if parts and parts[0].upper().startswith(("TZ=", "CRON_TZ=")):
        raise ValueError("a time zone cannot be part of the expression; set the time zone on its own")
    if len(parts) != len(FIELDS):
        extra = "; there is none for seconds or years" if len(parts) > len(FIELDS) else ', as in "0 9 * * mon-fri"'
        names = ", ".join(kind.name for kind in FIELDS)
        raise ValueError(f"cron has 5 fields, not {len(parts)}: {names}{extra}")
    return parts


def _expand_macro(parts: list[str]) -> str:
    macro = " ".join(parts)
    if macro in MACROS:
        return MACROS[macro]
    if parts[0].lower() == "@every":
        raise ValueError("cron cannot keep a fixed distance between fires; use an interval")
    if close := get_close_matches(macro.lower(), MACROS, n=1, cutoff=0.75):
        raise ValueError(f'unknown macro; did you mean "{close[0]}"?')
    raise ValueError(f"unknown macro; the macros are {', '.join(MACROS)}")


def _days_in(months: Values) -> Values:
    return frozenset(range(1, max(_MOST_DAYS_IN[month] for month in months) + 1))


def _month_lengths(months: Values) -> str:
    return ", ".join(
        f"{calendar.month_name[month]} has {'at most ' if month == 2 else ''}{_MOST_DAYS_IN[month]} days"
        for month in sorted(months)
    )


def _days_that_count(day: Reading, weekday: Reading, months: Values) -> tuple[Values, Values]:
    """Kubernetes' rule, under which either restricted day field may match, with one spelling for each result."""
    days = frozenset() if day.unrestricted else day.values & _days_in(months)
    weekdays = frozenset() if weekday.unrestricted else weekday.values
    if days == _days_in(months) or weekdays == WEEKDAY.everything:
        return DAY.everything, WEEKDAY.everything
    return days or DAY.everything, weekdays or WEEKDAY.everything


def _months_that_count(months: Values, days: Values) -> Values:
    """It makes no difference whether a month that has none of the days is listed."""
    long_enough = frozenset(month for month, length in _MOST_DAYS_IN.items() if length >= min(days))
    return MONTH.everything if months >= long_enough else months & long_enough


def _starred_time(minutes: Values, hours: Values) -> str:
    """Minute and hour, at least one of them with a leading star, since that is what makes a time follow the clock."""
    minute, hour = _as_step(MINUTE, minutes), _as_step(HOUR, hours)
    if minute or hour:
        return f"{minute or write_ranges(minutes)} {hour or write_ranges(hours)}"
    # The star had a step as wide as its field, or was one item of a list. A star always includes zero.
    if 0 in hours:
        return f"{write_ranges(minutes)} {_with_starred_zero(HOUR, hours)}"
    return f"{_with_starred_zero(MINUTE, minutes)} {write_ranges(hours)}"


def _as_step(kind: Field, values: Values) -> str | None:
    step = min(values - {0}, default=None)
    if step is None or values != kind.every(step):
        return None
    return "*" if step == 1 else f"*/{step}"


def _with_starred_zero(kind: Field, values: Values) -> str:
    return f"*/{len(kind.everything)},{write_ranges(values - {0})}".rstrip(",")
