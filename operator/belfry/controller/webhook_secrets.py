"""The values of webhook Secrets. Anyone can cause a lookup, so each is fetched at most once in a few seconds."""

import asyncio
import logging
from base64 import b64decode
from dataclasses import dataclass, field
from math import inf
from time import monotonic

from belfry.cluster.client import SECRETS, ApiError, Client
from belfry.core.resources import Key
from belfry.model import names

FRESH_SECONDS = 5
USABLE_SECONDS = 300  # while the API server does not answer
FETCH_SECONDS = 3
log = logging.getLogger(__name__)


class SecretUnknown(Exception):
    """The API server does not answer."""


@dataclass(slots=True)
class _Entry:
    value: bytes | None = None
    asked: float = -inf
    answered: float = -inf
    fetching: asyncio.Lock = field(default_factory=asyncio.Lock)


class WebhookSecrets:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._entries: dict[Key, _Entry] = {}

    async def value(self, namespace: str, name: str) -> bytes | None:
        """None if there is no such Secret or key. Raises SecretUnknown."""
        entry = self._entries.setdefault((namespace, name), _Entry())
        async with entry.fetching:
            if monotonic() - entry.asked > FRESH_SECONDS:
                await self._fetch(entry, SECRETS.path(namespace, name))
                entry.asked = monotonic()
                self._forget_unused()
        if monotonic() - entry.answered > USABLE_SECONDS:
            raise SecretUnknown
        return entry.value

    async def _fetch(self, entry: _Entry, path: str) -> None:
        try:
            body = await asyncio.wait_for(self._client.request("GET", path), FETCH_SECONDS)
        except (ApiError, TimeoutError) as error:
            if isinstance(error, TimeoutError) or error.transient:
                log.warning("Cannot get %s: %r", path, error)
                return
            body = {}
        encoded = body.get("data", {}).get(names.WEBHOOK_KEY)
        entry.value, entry.answered = b64decode(encoded) if encoded else None, monotonic()

    def _forget_unused(self) -> None:
        since = monotonic() - USABLE_SECONDS
        self._entries = {key: e for key, e in self._entries.items() if e.asked > since or e.fetching.locked()}
