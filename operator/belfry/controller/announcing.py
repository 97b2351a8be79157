"""Kubernetes Events, which `kubectl describe` shows."""

import asyncio
import logging
from datetime import datetime
from functools import partial
from uuid import uuid4

from belfry.cluster.client import EVENTS, Client
from belfry.controller.chores import Chores
from belfry.core.jobs import instant
from belfry.core.plans import Notice
from belfry.model.base import Json

MOST_EVENTS_WAITING = 20_000
MAX_EVENT_CHARACTERS = 1000
log = logging.getLogger(__name__)


class Announcer:
    def __init__(self, client: Client, calm: asyncio.Event) -> None:
        self._client = client
        self.chores = Chores("post an Event", 2, calm, most=MOST_EVENTS_WAITING)

    def announce(self, about: Json, notice: Notice, now: datetime) -> None:
        """`about` is a reference to an object, with its namespace."""
        name = f"{about['name'][:200].rstrip('.-')}.{uuid4().hex[:16]}"
        self.chores.add(name, partial(self._post, name, about, notice, now))

    async def _post(self, name: str, about: Json, notice: Notice, now: datetime) -> None:
        log.info("%s %s/%s %s: %r", about["kind"], about["namespace"], about["name"], notice.reason, notice.message)
        event = {
            "metadata": {"name": name},
            "involvedObject": about,
            "type": "Warning" if notice.warning else "Normal",
            "reason": notice.reason,
            "message": notice.message[:MAX_EVENT_CHARACTERS],
            "source": {"component": "belfry"},
            "firstTimestamp": instant(now),
            "lastTimestamp": instant(now),
            "count": 1,
        }
        await self._client.request("POST", EVENTS.path(about["namespace"]), event)
