"""When a cron expression fires in a time zone. Across clock changes it does what Debian's cron does.

croniter only finds the wall-clock times that match. Given a zone, it would fire twice in a repeated hour
and invent fires after a skipped one.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from croniter import CroniterBadDateError, croniter

from belfry.core.cron_fields import FIELDS
from belfry.core.cron_syntax import Cron, parse_cron
from belfry.core.zones import instants_showing, jump_over

__all__ = ["Cron", "next_fire", "parse_cron"]


def next_fire(cron: Cron, zone: ZoneInfo, after: datetime) -> datetime:
    """The first fire strictly later than `after`, in UTC. Raises ValueError outside the years 1 to 9999."""
    if after.utcoffset() is None:
        raise ValueError(f"{after.isoformat()} is not an instant, since it has no offset")
    with suppress(OverflowError, CroniterBadDateError):
        # The cache needs UTC, because the two 01:30s of one zone compare equal. Fires fall on whole seconds.
        return _next_fire(cron, zone, after.astimezone(UTC).replace(microsecond=0))
    raise ValueError(f"cannot find a fire after {after.isoformat()}: the calendar covers the years 1 to 9999")


@lru_cache(maxsize=4096)
def _next_fire(cron: Cron, zone: ZoneInfo, after: datetime) -> datetime:
    walls = _matching_walls(cron, _search_start(zone, after))
    ahead: list[datetime] = []
    while True:
        fires = _fires_at(next(walls), cron, zone)
        ahead += [fire for fire in fires if fire > after]
        # Second passes are out of wall-clock order. Only a first pass that is ahead beats all later times.
        if fires and fires[0] > after:
            return min(ahead)


def _search_start(zone: ZoneInfo, after: datetime) -> datetime:
    """The wall-clock time at `after`, or earlier if the clocks are about to go back and show past times again."""
    wall = after.astimezone(zone).replace(tzinfo=None)
    until_shown_again = instants_showing(wall, zone)[-1] - after
    return wall - until_shown_again


def _matching_walls(cron: Cron, start: datetime) -> Iterator[datetime]:
    # Only stars and plain lists: croniter has its own ideas about ranges and steps.
    field_values = (cron.minutes, cron.hours, cron.days, cron.months, cron.weekdays)
    expression = " ".join(
        "*" if values == kind.everything else ",".join(map(str, sorted(values)))
        for kind, values in zip(FIELDS, field_values, strict=True)
    )
    matches = croniter(expression, start, day_or=True)
    while True:
        yield matches.get_next(datetime)


def _fires_at(wall: datetime, cron: Cron, zone: ZoneInfo) -> tuple[datetime, ...]:
    instants = instants_showing(wall, zone)
    if cron.fixed_time:
        return instants[:1] or (jump_over(wall, zone),)
    return instants
