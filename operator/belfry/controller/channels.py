"""What the watcher of an inbox may ask of the operator. Its pod-bound token says which inbox that is."""

from collections.abc import Callable
from datetime import UTC, datetime

from belfry.cluster.client import WATCHER_PODS, ApiError, Client
from belfry.cluster.reviews import BoundPod, Reviews, Unauthenticated
from belfry.controller.inbox import Inbox
from belfry.controller.world import World
from belfry.core.inbound import inbound, is_listening
from belfry.core.resources import Key, Trigger
from belfry.core.watchers import Watch, watches
from belfry.model.channels import INBOX_LABEL, WATCHER_AUDIENCE, Drop
from belfry.model.status import TriggerStatus

MOST_PODS_REMEMBERED = 4096


class Channels:
    def __init__(
        self, client: Client, world: World, inbox: Inbox, status_of: Callable[[Trigger], TriggerStatus]
    ) -> None:
        self._client, self._world, self._inbox, self._status_of = client, world, inbox, status_of
        self._reviews = Reviews(client)
        self._watchers: dict[BoundPod, str] = {}

    def watches_in(self, namespace: str) -> dict[str, Watch]:
        listening = (t for t in self._world.listeners_in(namespace) if is_listening(t, self._status_of(t)))
        return watches(listening, {project.name: project for project in self._world.projects.within(namespace)})

    async def identify(self, token: str) -> Key:
        """The namespace and name of the watcher. Raises Unauthenticated."""
        if not self._world.listed:
            raise ApiError(0, "the operator has not listed the cluster yet")
        pod, served = (await self._reviews.user(token, WATCHER_AUDIENCE)).pod, self._world.namespaces
        if pod and (not served or pod.namespace in served) and (name := await self._watcher_of(pod)):
            return pod.namespace, name
        raise Unauthenticated("the token is not that of a watcher's pod")

    async def deliver(self, watcher: Key, drop: Drop) -> bool:
        """Returns whether a channel listens. Raises QueueFull and StoreDown, after which a repeat does the rest."""
        watch = self.watches_in(watcher[0]).get(watcher[1])
        for channel in watch.channels if watch else ():
            await self._inbox.accept(channel, inbound(channel, "channel", drop.id, drop.message, datetime.now(UTC)))
        return watch is not None

    async def _watcher_of(self, pod: BoundPod) -> str | None:
        if pod not in self._watchers:
            if len(self._watchers) >= MOST_PODS_REMEMBERED:
                self._watchers.clear()
            async for page in self._client.pages(WATCHER_PODS, pod.namespace, f"metadata.name={pod.name}"):
                for body in page["items"]:
                    if body["metadata"]["uid"] == pod.uid:
                        self._watchers[pod] = body["metadata"]["labels"][INBOX_LABEL]
        return self._watchers.get(pod)
