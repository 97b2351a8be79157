"""Why a Job has no pod, or a pod no volume. Kubernetes says that only in Events, which are listed on demand."""

import asyncio
import logging
from collections.abc import Callable, Mapping

from belfry.cluster.client import EVENTS, ApiError, Client
from belfry.core.pod_states import Trouble
from belfry.core.resources import Key

POLL_SECONDS = 3
log = logging.getLogger(__name__)


class Warnings:
    def __init__(self, client: Client, wake: Callable[[Key], None]) -> None:
        self._client, self._wake = client, wake
        self._askers: dict[str, set[Key]] = {}
        self._found: dict[str, dict[str, Trouble]] = {}

    def within(self, namespace: str) -> Mapping[str, Trouble]:
        """By the name of the Job or pod."""
        return self._found.get(namespace, {})

    def set_asking(self, key: Key, asking: bool) -> None:
        if asking:
            self._askers.setdefault(key[0], set()).add(key)
        elif key[0] in self._askers:
            self._askers[key[0]].discard(key)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for namespace, askers in list(self._askers.items()):
                if askers:
                    await self._look(namespace, askers)
                else:
                    del self._askers[namespace]
                    self._found.pop(namespace, None)

    async def _look(self, namespace: str, askers: set[Key]) -> None:
        try:
            pages = self._client.pages(EVENTS, namespace, "type=Warning,involvedObject.kind!=Trigger")
            found = {
                event["involvedObject"].get("name", ""): Trouble(event["reason"], event.get("message", ""))
                async for page in pages
                for event in page["items"]
                if event.get("reason", "").startswith("Failed") and event["reason"] != "FailedScheduling"
            }
        except ApiError as error:
            log.warning("Cannot list the Events of %s: %s", namespace, error)
            return
        if found != self._found.get(namespace):
            self._found[namespace] = found
            for key in askers:
                self._wake(key)
