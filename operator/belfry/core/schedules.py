"""Schedules as sequences of slots, which are instants in whole seconds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from belfry.core.cron import Cron, next_fire
from belfry.core.durations import format_duration
from belfry.core.jobs import digest, instant

# The next slot of a schedule that has none left.
NEVER = datetime(9000, 1, 1, tzinfo=UTC)


class Schedule(ABC):
    """`passed` is a cursor: the moment of arming, or a slot."""

    @abstractmethod
    def next_slot(self, passed: datetime) -> datetime: ...

    @abstractmethod
    def last_passed(self, passed: datetime, until: datetime) -> datetime:
        """The newest slot after `passed` and up to `until`, or else `passed`."""

    @property
    @abstractmethod
    def label(self) -> str: ...

    @property
    @abstractmethod
    def meaning(self) -> str:
        """The same for two spellings of one schedule."""

    @property
    def fingerprint(self) -> str:
        return digest(self.meaning, 12)


@dataclass(frozen=True)
class CronSchedule(Schedule):
    written: str
    cron: Cron
    zone: ZoneInfo

    def next_slot(self, passed: datetime) -> datetime:
        return next_fire(self.cron, self.zone, passed)

    def last_passed(self, passed: datetime, until: datetime) -> datetime:
        if self.next_slot(passed) > until:
            return passed
        # Gaps are uneven, so look back ever further: a year of downtime costs twenty steps, not half a million.
        reach = timedelta(minutes=1)
        while (slot := self.next_slot(max(passed, until.replace(second=0, microsecond=0) - reach))) > until:
            reach *= 2
        while (later := self.next_slot(slot)) <= until:
            slot = later
        return slot

    @property
    def label(self) -> str:
        return f"{self.written} ({self.zone.key})"

    @property
    def meaning(self) -> str:
        return f"{self.cron.normalised} {self.zone.key}"


@dataclass(frozen=True)
class IntervalSchedule(Schedule):
    every: timedelta

    def next_slot(self, passed: datetime) -> datetime:
        return passed + self.every

    def last_passed(self, passed: datetime, until: datetime) -> datetime:
        return passed + max(0, (until - passed) // self.every) * self.every

    @property
    def label(self) -> str:
        return f"every {format_duration(self.every)}"

    @property
    def meaning(self) -> str:
        return f"every {self.every.total_seconds():.0f}"


@dataclass(frozen=True)
class OneOff(Schedule):
    at: datetime

    def next_slot(self, passed: datetime) -> datetime:
        return self.at if passed < self.at else NEVER

    def last_passed(self, passed: datetime, until: datetime) -> datetime:
        return self.at if passed < self.at <= until else passed

    @property
    def label(self) -> str:
        return f"at {instant(self.at)}"

    @property
    def meaning(self) -> str:
        return self.label


def fires_after(fire: datetime, schedule: Schedule, delay: timedelta) -> Iterator[datetime]:
    """Each is `delay` later than its slot."""
    while (slot := schedule.next_slot(fire - delay)) < NEVER:
        yield (fire := slot + delay)


def fires_if_armed(now: datetime, schedule: Schedule, delay: timedelta) -> Iterator[datetime]:
    # A slot just past may still have its delayed fire ahead. An interval has no slots before it is armed.
    return fires_after(now + delay if isinstance(schedule, IntervalSchedule) else now, schedule, delay)
