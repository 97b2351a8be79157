"""One heap of wake-ups for all triggers. A timer only says "look again": what is due follows from status."""

import heapq
from datetime import datetime

from belfry.core.resources import Key

# Linux lets a long sleep end 0.1% late, and the clock may be stepped meanwhile. So sleeps are short, and the last
# one before a wake-up is shorter still.
LONGEST_SLEEP_SECONDS = 5.0
LAST_SLEEP_SECONDS = 1.0


class Timers:
    def __init__(self) -> None:
        self._heap: list[tuple[datetime, Key]] = []
        self._wanted: dict[Key, datetime] = {}

    def set(self, key: Key, moment: datetime | None) -> None:
        if moment is None:
            self._wanted.pop(key, None)
        elif self._wanted.get(key) != moment:
            self._wanted[key] = moment
            heapq.heappush(self._heap, (moment, key))
        if len(self._heap) > 2 * len(self._wanted) + 64:
            self._heap = sorted((moment, key) for key, moment in self._wanted.items())

    def pop_due(self, now: datetime) -> list[Key]:
        due = []
        while (first := self.first()) and first <= now:
            _, key = heapq.heappop(self._heap)
            del self._wanted[key]
            due.append(key)
        return due

    def first(self) -> datetime | None:
        while self._heap and self._wanted.get(self._heap[0][1]) != self._heap[0][0]:
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else None

    def next_due(self) -> list[Key]:
        """Those that share the first instant. In a heap they hang together from the root."""
        first, heap = self.first(), self._heap
        keys, places = set(), [0] if first else []
        while places:
            place = places.pop()
            if place < len(heap) and heap[place][0] == first:
                keys.add(heap[place][1])
                places += 2 * place + 1, 2 * place + 2
        return [key for key in keys if self._wanted.get(key) == first]

    def sleep_seconds(self, now: datetime) -> float:
        first = self.first()
        if first is None:
            return LONGEST_SLEEP_SECONDS
        remaining = (first - now).total_seconds()
        if remaining <= LAST_SLEEP_SECONDS:
            return max(remaining, 0)
        return min(remaining - 0.9 * LAST_SLEEP_SECONDS, LONGEST_SLEEP_SECONDS)
