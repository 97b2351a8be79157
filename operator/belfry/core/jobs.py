"""The Job of a run: its name, which is the lock against firing twice, and its manifest."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256

from belfry.model import names
from belfry.model.base import Json

# The runner enforces the timeout, and the operator the time to start. The Job's deadline is behind both.
DEADLINE_MARGIN_SECONDS = 300


@dataclass(frozen=True, slots=True)
class Owner:
    namespace: str
    name: str
    uid: str

    def reference(self) -> Json:
        return {"apiVersion": names.API_VERSION, "kind": "Trigger", "name": self.name, "uid": self.uid}


def digest(text: str, length: int) -> str:
    return sha256(text.encode()).hexdigest()[:length]


def instant(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def job_stem(owner: Owner) -> str:
    """What the names of a trigger's Jobs start with. A Job's name has room for 63 characters."""
    return f"{owner.name[:40].replace('.', '-').rstrip('-')}-{digest(owner.uid, 8)}"


def slot_job_name(owner: Owner, slot: datetime) -> str:
    """The name that a CronJob called `job_stem` gives this slot's Job, so that both backends take the same lock."""
    minutes, seconds = divmod(int(slot.timestamp()), 60)
    return f"{job_stem(owner)}-{minutes}" + (f"-{seconds:02}" if seconds else "")


def keyed_job_name(owner: Owner, key: str) -> str:
    """For a fire that is not a slot."""
    return f"{job_stem(owner)}-r{digest(key, 12)}"


def trigger_label(name: str) -> str:
    """A label holds 63 characters, and a name may have 253."""
    return name if len(name) <= 63 else f"{name[:54]}-{digest(name, 8)}"


def owned_labels(owner: Owner) -> dict[str, str]:
    return {names.TRIGGER_LABEL: trigger_label(owner.name), names.TRIGGER_UID_LABEL: owner.uid}


def job_template(owner: Owner, pod: Json, longest: timedelta) -> Json:
    labels = owned_labels(owner)
    return {
        "metadata": {"labels": labels, "annotations": {}},
        "spec": {
            # A turn has side effects, so Kubernetes must never run it again.
            "backoffLimit": 0,
            "podReplacementPolicy": "Failed",
            "activeDeadlineSeconds": int(longest.total_seconds()) + DEADLINE_MARGIN_SECONDS,
            "template": pod | {"metadata": pod["metadata"] | {"labels": pod["metadata"]["labels"] | labels}},
        },
    }


def job_manifest(template: Json, owner: Owner, name: str, annotations: dict[str, str]) -> Json:
    metadata = template["metadata"] | {
        "name": name,
        "namespace": owner.namespace,
        "annotations": template["metadata"]["annotations"] | annotations,
        "ownerReferences": [owner.reference() | {"controller": True}],
    }
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": template["spec"]}
