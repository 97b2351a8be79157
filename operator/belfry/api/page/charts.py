"""Where the marks of the charts go. Positions are fractions of an axis, which the templates scale."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import islice, takewhile

from belfry.service.runs import RunView

# Marks that would overlap are drawn as one, and the gravest outcome stands for them.
PLACES = 160
GRAVITY = ("Succeeded", "Cancelled", "Running", "Skipped", "Lost", "Failed")
MOST_COMING = 300


@dataclass(frozen=True, slots=True)
class Window:
    """As far back as ahead."""

    now: datetime
    reach: timedelta

    def place(self, moment: datetime) -> float:
        return 0.5 + (moment - self.now) / self.reach / 2

    def ticks(self, zone: tzinfo) -> Iterator[tuple[float, str]]:
        step = timedelta(days=1) if self.reach > timedelta(days=1) else self.reach / 4
        tick = (self.now - self.reach).astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
        while (place := self.place(tick)) < 1:
            if place > 0:
                yield place, tick.strftime("%H:%M" if tick.hour or tick.minute else "%a %d")
            tick += step


@dataclass(frozen=True, slots=True)
class Lane:
    name: str
    past: list[tuple[float, RunView, int]]
    """With the number of fires that each mark stands for."""
    coming: list[tuple[float, datetime]]
    goes_on: bool
    """There are more fires in the window than were worked out."""


def lane(name: str, runs: Iterable[RunView], fires: Iterator[datetime], window: Window) -> Lane:
    heaps: dict[int, list[RunView]] = {}
    for run in runs:
        heaps.setdefault(int(window.place(run.due_time) * PLACES), []).append(run)
    gravest = [(max(heap, key=lambda run: GRAVITY.index(run.outcome)), len(heap)) for heap in heaps.values()]
    gravest.sort(key=lambda mark: GRAVITY.index(mark[0].outcome))
    ahead = list(islice(takewhile(lambda fire: window.place(fire) <= 1, fires), MOST_COMING))
    apart = {int(window.place(fire) * PLACES): fire for fire in reversed(ahead)}
    past = [(window.place(run.due_time), run, count) for run, count in gravest]
    return Lane(
        name, past, [(max(0.5, window.place(fire)), fire) for fire in apart.values()], len(ahead) == MOST_COMING
    )


def round_steps(highest: float) -> list[float]:
    """From zero to just above `highest`, in at most six steps of 1, 2 or 5 times a power of ten."""
    highest = max(highest, 0.04)
    power: float = 10 ** math.floor(math.log10(highest / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= highest)
    return [step * count for count in range(math.floor(highest / step) + 2)]
