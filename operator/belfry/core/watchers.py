"""Which inboxes need a watcher, the Deployment of one, and what keeps it from running."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from belfry.core.jobs import digest
from belfry.core.pod_states import MAX_CAUSE_CHARACTERS, Trouble, trouble_of
from belfry.core.pods import Install, pod_basics, runner_container, token_volume, volume_mount
from belfry.core.project_checks import project_problems
from belfry.core.resources import Key, Project, Trigger
from belfry.model import names
from belfry.model.base import Json
from belfry.model.channels import INBOX_DIR, INBOX_LABEL, WATCHER_AUDIENCE
from belfry.model.project import ProjectSpec

# A watcher that ends as soon as it starts must never count as available.
STEADY_SECONDS = 5


@dataclass(slots=True)
class Watch:
    """An inbox, and the channels that listen on it."""

    project: Project
    spec: ProjectSpec
    inbox: str
    channels: list[Trigger] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Deployment:
    name: str
    generation: int
    owner_uid: str | None
    intact_as: str | None
    """The digest of the manifest that the operator wrote, unless someone has edited it since."""
    available: bool
    refusal: str | None
    """Why it may not create its pod."""
    deleting: bool

    @classmethod
    def read(cls, body: Json) -> Self:
        metadata, status = body["metadata"], body.get("status", {})
        written, _, generation = metadata.get("annotations", {}).get(names.IN_ORDER, "").partition("-")
        owners = [o["uid"] for o in metadata.get("ownerReferences", []) if o["apiVersion"] == names.API_VERSION]
        refusals = [c.get("message") for c in status.get("conditions", []) if c["type"] == "ReplicaFailure"]
        return cls(
            name=metadata["name"],
            generation=metadata["generation"],
            owner_uid=next(iter(owners), None),
            intact_as=written if generation == str(metadata["generation"]) else None,
            available=bool(status.get("availableReplicas")),
            # The pod's name is new at each attempt, and would make each a new status.
            refusal=re.sub(r'^pods "[^"]*" is ', "its pod is ", refusals[0] or "") if refusals else None,
            deleting="deletionTimestamp" in metadata,
        )


def watcher_name(project: str, inbox: str) -> str:
    """Of the Deployment, and the value of its label. The name of an inbox can be any text."""
    readable = re.sub(r"[^a-z0-9]+", "-", f"inbox-{project}-{inbox}".lower())[:34].rstrip("-")
    return f"{readable}-{digest(f'{project}/{inbox}', 10)}"


def watches(listening: Iterable[Trigger], projects: Mapping[str, Project]) -> dict[str, Watch]:
    """By the watcher's name. The files of a Project that has a fault wait where they are."""
    found: dict[str, Watch] = {}
    for trigger in listening:
        project = projects.get(trigger.project)
        if isinstance(trigger.spec, list) or project is None or project.deleting or isinstance(project.spec, list):
            continue
        inbox = trigger.spec.trigger.inbox or ""
        if trigger.spec.trigger.type == "channel" and inbox in project.spec.inboxes:
            if project_problems(project.spec):
                continue
            watch = found.setdefault(watcher_name(project.name, inbox), Watch(project, project.spec, inbox))
            watch.channels.append(trigger)
    return found


def watcher_manifest(key: Key, watch: Watch, install: Install) -> Json:
    labels, settings = {INBOX_LABEL: key[1]}, watch.spec.pod
    mounts = [volume_mount("inbox", INBOX_DIR), volume_mount("token", names.TOKEN_DIR)]
    claim = {"claimName": watch.spec.inboxes[watch.inbox].persistent_volume_claim}
    pod = pod_basics(settings, install) | {
        "containers": [runner_container("watcher", "watcher", install, [], mounts) | {"args": [install.operator_url]}],
        "volumes": [{"name": "inbox", "persistentVolumeClaim": claim}, token_volume(WATCHER_AUDIENCE)],
    }
    owner = {"apiVersion": names.API_VERSION, "kind": "Project", "name": watch.project.name, "uid": watch.project.uid}
    metadata = {
        "namespace": key[0],
        "name": key[1],
        "labels": labels,
        "ownerReferences": [owner | {"controller": True}],
    }
    spec = {
        "replicas": 1,
        "strategy": {"type": "Recreate"},
        "minReadySeconds": STEADY_SECONDS,
        "revisionHistoryLimit": 0,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": settings.labels | labels}, "spec": pod},
    }
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def why_not_running(pod: Json, warnings: Mapping[str, Trouble]) -> str | None:
    """None for a pod that is merely on its way."""
    status = pod.get("status", {})
    states = {}
    for container in status.get("containerStatuses", []):
        states[container["name"]] = container["state"]
        ended = (container.get("lastState", {}) | container["state"]).get("terminated")
        if ended and ended["exitCode"]:
            last_words = ended.get("message", "").strip().rpartition("\n")[2][:MAX_CAUSE_CHARACTERS]
            return last_words or f"it ended with exit code {ended['exitCode']} ({ended.get('reason')})"
    trouble = trouble_of(status, states)
    if status.get("phase") == "Pending":
        trouble = trouble or warnings.get(pod["metadata"]["name"])
    return f"{trouble.reason}: {trouble.message}" if trouble else None
