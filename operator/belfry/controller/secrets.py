"""Whether the Secrets that projects name are there. They are fetched by name and polled, never listed or watched."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from belfry.cluster.client import SECRETS, ApiError, Client
from belfry.core.problems import NotReady
from belfry.core.resources import Key

POLL_SECONDS = 2
POLL_SECONDS_WHILE_FINE = 30
LOOKUPS_AT_ONCE = 8
log = logging.getLogger(__name__)


class Unknown(Exception):
    """The answer is being fetched. The trigger that asked is woken when it is there."""


@dataclass(slots=True)
class _Secret:
    users: set[Key] = field(default_factory=set)
    keys: frozenset[str] | str | None = None
    """The keys that have a value, or why there are none, or None until the first answer."""
    wanting: bool = False
    """Whether a trigger is held back by it."""
    poll_at: float = 0


class Secrets:
    def __init__(self, client: Client, wake: Callable[[Key], None]) -> None:
        self._client, self._wake = client, wake
        self._secrets: dict[Key, _Secret] = {}
        self._used_by: dict[Key, set[Key]] = {}
        self._asked = asyncio.Event()
        self._lookups = asyncio.Semaphore(LOOKUPS_AT_ONCE)

    def missing(self, user: Key, name: str, needed: str, *, just_applied: bool) -> NotReady | None:
        """Raises Unknown."""
        secret = self._secrets.setdefault((user[0], name), _Secret())
        secret.users.add(user)
        self._used_by.setdefault(user, set()).add((user[0], name))
        fine = isinstance(secret.keys, frozenset) and needed in secret.keys
        if secret.keys is None or just_applied:
            secret.poll_at = 0
            self._asked.set()
        if secret.keys is None:
            raise Unknown
        if fine:
            return None
        secret.wanting = True
        secret.poll_at = min(secret.poll_at, monotonic() + POLL_SECONDS)
        fault = secret.keys if isinstance(secret.keys, str) else "lacks its key"
        return NotReady("SecretMissing", f'the Secret "{name}" {fault}; it needs a value for {needed}')

    def release(self, user: Key) -> None:
        for key in self._used_by.pop(user, ()):
            self._secrets[key].users.discard(user)

    async def poll(self) -> None:
        while True:
            self._asked.clear()
            self._secrets = {key: secret for key, secret in self._secrets.items() if secret.users}
            now = monotonic()
            await asyncio.gather(*(self._look(key, s) for key, s in self._secrets.items() if s.poll_at <= now))
            await asyncio.sleep(0.05)  # a thousand triggers applied at once share their lookups
            try:
                await asyncio.wait_for(self._asked.wait(), POLL_SECONDS / 2)
            except TimeoutError:
                continue

    async def _look(self, key: Key, secret: _Secret) -> None:
        keys: frozenset[str] | str
        secret.poll_at = monotonic() + (POLL_SECONDS if secret.wanting else POLL_SECONDS_WHILE_FINE)
        try:
            async with self._lookups:
                body = await self._client.request("GET", SECRETS.path(*key))
            keys = frozenset(name for name, value in body.get("data", {}).items() if value)
        except ApiError as error:
            if error.transient:
                log.warning("Cannot look for the Secret %s/%s: %s", *key, error)
                secret.poll_at = 0
                return
            keys = "is not in this namespace" if error.status == 404 else f"cannot be read ({error})"
        if keys != secret.keys:
            secret.keys, secret.wanting = keys, False
            for user in secret.users:
                self._wake(user)
