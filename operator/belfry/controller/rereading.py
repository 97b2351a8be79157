"""A watch can be broken without a sign, so what is about to fire is read again first."""

import asyncio
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from time import monotonic
from typing import Any

from belfry.cluster.mirrors import Mirror
from belfry.controller.world import World
from belfry.core.resources import Key

# Reading one Trigger by name costs about as much as this many in a listing.
LISTING_BREAK_EVEN = 8
# A burst of this size takes long enough that a listing from just before it is as good as one at its start.
LISTED_AHEAD_FROM = 64
GOOD_AHEAD_SECONDS = 2


@dataclass(frozen=True, slots=True)
class _Listing:
    covers_until: float
    """It will do for fires that were admitted up to this moment."""
    done: asyncio.Task[None]


class Rereader:
    def __init__(self, world: World) -> None:
        self._world = world
        self._listings: dict[tuple[str, str | None], _Listing] = {}

    def list_ahead(self, due: Collection[Key]) -> None:
        world = self._world
        scopes: Counter[str | None] = Counter(namespace for namespace, _ in due)
        if len(scopes) > LISTING_BREAK_EVEN and not world.namespaces:
            scopes = Counter({None: len(due)})
        for scope, count in scopes.items():
            size = sum(map(world.triggers.size, [scope] if scope else world.triggers.namespaces()))
            if count >= LISTED_AHEAD_FROM and count * LISTING_BREAK_EVEN >= size:
                for mirror in (world.triggers, world.projects):
                    self._list(mirror, scope, GOOD_AHEAD_SECONDS)

    async def reread(self, trigger: Key, admitted: float, others_waiting: int) -> None:
        """Raises ApiError."""
        triggers, projects, namespace = self._world.triggers, self._world.projects, trigger[0]
        reads = [self._covering(projects, namespace, admitted) or self._list(projects, namespace)]
        if listing := self._covering(triggers, namespace, admitted):
            reads.append(listing)
        elif others_waiting * LISTING_BREAK_EVEN >= triggers.size(namespace):
            reads.append(self._list(triggers, namespace))
        else:
            reads.append(asyncio.create_task(triggers.refresh(*trigger)))
        if not all(read.done() for read in reads):
            await asyncio.wait(reads)
        for error in [read.exception() for read in reads]:
            if error:
                raise error

    def _covering(self, mirror: Mirror[Any], namespace: str, admitted: float) -> asyncio.Task[None] | None:
        for scope in (namespace, None):
            listing = self._listings.get((mirror.kind.plural, scope))
            if listing and admitted <= listing.covers_until:
                return listing.done
        return None

    def _list(self, mirror: Mirror[Any], scope: str | None, good_for: float = 0) -> asyncio.Task[None]:
        key = mirror.kind.plural, scope

        def forget_if_failed(done: asyncio.Task[None]) -> None:
            if not done.cancelled() and done.exception() and self._listings.get(key) is listing:
                del self._listings[key]

        self._listings[key] = listing = _Listing(monotonic() + good_for, asyncio.create_task(mirror.refresh(scope)))
        listing.done.add_done_callback(forget_if_failed)
        return listing.done
