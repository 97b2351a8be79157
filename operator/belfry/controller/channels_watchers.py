"""Keeps a watcher running for each inbox that a channel listens on, and tells the channel if it does not."""

import asyncio
from functools import partial

from belfry.cluster.client import DEPLOYMENTS, WATCHER_PODS, ApiError, Client
from belfry.controller.channels import Channels
from belfry.controller.chores import Chores
from belfry.controller.warnings import Warnings
from belfry.controller.world import World
from belfry.core.cron_jobs import manifest_digest
from belfry.core.pods import Install
from belfry.core.quoting import quoted
from belfry.core.resources import Key, Trigger
from belfry.core.watchers import Watch, watcher_manifest, why_not_running
from belfry.model import names
from belfry.model.channels import INBOX_LABEL

# Watchers' pods are not watched. They are listed this often, and only while one of them is not available.
POLL_SECONDS = 3
NO_URL = "it could not reach the operator, whose setting BELFRY_URL is empty"


class WatcherKeeper:
    def __init__(self, client: Client, world: World, channels: Channels, install: Install, calm: asyncio.Event) -> None:
        self._client, self._world, self._channels, self._install = client, world, channels, install
        self._chores = Chores("keep the watchers of inboxes", 2, calm)
        self._warnings = Warnings(client, lambda key: self._stir(key[0]))
        self._unavailable: set[str] = set()

    async def run(self) -> None:
        world = self._world
        world.triggers.listeners.append(self._trigger_changed)
        world.projects.listeners.append(lambda key, before, after: self._stir(key[0]))
        world.deployments.listeners.append(lambda key, before, after: self._stir(key[0]))
        for namespace in {*world.projects.namespaces(), *world.deployments.namespaces()}:
            self._stir(namespace)
        await asyncio.gather(self._chores.run(), self._warnings.run(), self._poll())

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for namespace in self._unavailable:
                self._stir(namespace)

    def _trigger_changed(self, key: Key, before: Trigger | None, after: Trigger | None) -> None:
        if any(t and not isinstance(t.spec, list) and t.spec.trigger.type == "channel" for t in (before, after)):
            self._stir(key[0])

    def _stir(self, namespace: str) -> None:
        self._chores.add(namespace, partial(self._keep, namespace))

    async def _keep(self, namespace: str) -> None:
        watches, causes, errors = self._channels.watches_in(namespace), {}, []
        wanted = watches if self._install.operator_url else {}
        for name, watch in wanted.items():
            try:
                await self._write((namespace, name), watch)
            except ApiError as error:
                if error.transient:
                    raise
                causes[name] = f"its Deployment cannot be written: {error}"
                errors.append(error)
        causes = await self._diagnose(namespace, set(wanted)) | causes if wanted else dict.fromkeys(watches, NO_URL)
        if not wanted:
            self._set_polling(namespace, False)
        self._tell(namespace, watches, causes)
        for actual in list(self._world.deployments.within(namespace)):
            # One without a Project for its owner is a stranger's, or was orphaned on purpose.
            if actual.name not in wanted and actual.owner_uid and not actual.deleting:
                await self._client.delete(DEPLOYMENTS.path(namespace, actual.name))
                await self._world.deployments.refresh(namespace, actual.name)
        if errors:
            raise errors[0]

    async def _write(self, key: Key, watch: Watch) -> None:
        actual, manifest = self._world.deployments.get(key), watcher_manifest(key, watch, self._install)
        wanted = manifest_digest(manifest)
        if actual and (actual.deleting or (actual.intact_as, actual.owner_uid) == (wanted, watch.project.uid)):
            return
        # A new annotation is a new generation of a Deployment, so any later one is someone else's edit.
        manifest["metadata"]["annotations"] = {names.IN_ORDER: f"{wanted}-{actual.generation + 1 if actual else 1}"}
        try:
            written = await self._client.request("PUT", DEPLOYMENTS.path(*key), manifest)
        except ApiError as error:
            if error.status != 404:
                raise
            written = await self._client.request("POST", DEPLOYMENTS.path(key[0]), manifest)
        self._world.deployments.note(written)

    async def _diagnose(self, namespace: str, wanted: set[str]) -> dict[str, str]:
        down = {d.name: d for d in self._world.deployments.within(namespace) if d.name in wanted and not d.available}
        self._set_polling(namespace, bool(down))
        causes = {name: deployment.refusal for name, deployment in down.items() if deployment.refusal}
        if down:
            async for page in self._client.pages(WATCHER_PODS, namespace):
                for pod in page["items"]:
                    name = pod["metadata"]["labels"][INBOX_LABEL]
                    cause = why_not_running(pod, self._warnings.within(namespace))
                    if cause and name in down and "deletionTimestamp" not in pod["metadata"]:
                        causes[name] = cause
        return causes

    def _set_polling(self, namespace: str, polling: bool) -> None:
        self._warnings.set_asking((namespace, ""), polling)
        (self._unavailable.add if polling else self._unavailable.discard)(namespace)

    def _tell(self, namespace: str, watches: dict[str, Watch], causes: dict[str, str]) -> None:
        troubles = {
            channel.owner.name: f"the watcher of the inbox {quoted(watches[name].inbox)} is not running: {cause}"
            for name, cause in causes.items()
            for channel in watches[name].channels
        }
        before = self._world.watcher_troubles.pop(namespace, {})
        if troubles:
            self._world.watcher_troubles[namespace] = troubles
        for name, _ in before.items() ^ troubles.items():
            self._world.on_change((namespace, name))
