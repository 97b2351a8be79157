"""What a native CronJob would get wrong. Each is refused, with the reason, rather than fired differently."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from belfry.core.cron import Cron, next_fire
from belfry.core.problems import Problem
from belfry.core.schedules import CronSchedule, Schedule
from belfry.core.zones import zone_named
from belfry.model.trigger import TriggerSpec

# Long enough for a clock change to fall on each date that it can.
YEARS_CHECKED = 12
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


def cron_job_problems(spec: TriggerSpec, schedule: Schedule | None, year: int) -> list[Problem]:
    when = spec.trigger
    causes = {
        "spec.trigger.interval": when.interval and "a CronJob cannot keep an interval",
        "spec.trigger.runAt": when.run_at and "a CronJob cannot fire only once",
        "spec.trigger.once": when.once and "a CronJob would go on after the successful run",
        "spec.trigger.jitter": when.jitter and "a CronJob cannot delay its fires",
        "spec.concurrency.group": spec.concurrency.group and "a CronJob cannot wait for other triggers",
        "spec.concurrency.policy": spec.concurrency.policy == "replace" and "a CronJob would not wait for the old pod",
        "spec.trigger.cron": isinstance(schedule, CronSchedule) and _clock_change(schedule.cron, schedule.zone, year),
    }
    return [Problem(path, f"{cause}; use backend: timer") for path, cause in causes.items() if cause]


@lru_cache(maxsize=4096)
def _clock_change(cron: Cron, zone: ZoneInfo, year: int) -> str | None:
    for wall, shift in _changes(zone, year):
        if shift % HOUR:
            return f"a CronJob loses fires when clocks change by part of an hour, as in {zone.key}"
        # Wall-clock times are searched as if they were UTC, which has no changes.
        first = min(wall, wall + shift)
        if cron.fixed_time and (hit := next_fire(cron, zone_named("UTC"), first - MINUTE)) < first + abs(shift):
            what, fault = ("skip", "not run") if shift > timedelta() else ("repeat", "run twice")
            return f"the clocks of {zone.key} {what} {hit:%H:%M} on {hit:%Y-%m-%d}, and a CronJob would {fault}"
    return None


@lru_cache(maxsize=1024)
def _changes(zone: ZoneInfo, year: int) -> list[tuple[datetime, timedelta]]:
    """For each change: the time that the clocks were about to show, and how far they move."""

    def offset(moment: datetime) -> timedelta:
        return moment.astimezone(zone).utcoffset() or timedelta()

    def steps(start: datetime, step: timedelta, count: int) -> Iterator[datetime]:
        return (start + step * number for number in range(count))

    changes = []
    for day in steps(datetime(year, 1, 1, tzinfo=UTC), 7 * DAY, 53 * YEARS_CHECKED):
        if (before := offset(day)) != offset(day + 7 * DAY):
            moment = next(moment for moment in steps(day, 15 * MINUTE, 7 * 96 + 1) if offset(moment) != before)
            changes.append((moment + before, offset(moment) - before))
    return changes
