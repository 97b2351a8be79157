"""The CronJob of a trigger with `backend: cronJob`.

It is a second hand on the same lock: it names a slot's Job as the operator does, so whichever of the two comes
first creates it. The operator keeps the cursor as for any schedule.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from pydantic_core import to_json

from belfry.core.checks import Checked
from belfry.core.jobs import Owner, digest, job_stem, owned_labels
from belfry.core.pods import Install
from belfry.core.schedules import CronSchedule
from belfry.model import names
from belfry.model.base import Json

# A slot is admitted this long ahead, in time to suspend the CronJob if it may not start.
ADMITTED_AHEAD = timedelta(seconds=3)
# If the CronJob has not started a slot by then, the operator does.
PATIENCE = timedelta(seconds=10)
# The operator prunes the Jobs, once it has their results.
UNLIMITED = 2**31 - 1


@dataclass(frozen=True, slots=True)
class CronJobWish:
    checked: Checked
    suspended: bool
    passed: datetime | None
    """Slots up to here are not owed, and the CronJob cannot know that by itself."""


@dataclass(frozen=True, slots=True)
class CronJob:
    trigger_uid: str
    intact_as: str | None
    """The digest of the manifest that the operator wrote, unless someone has edited it since."""
    last_scheduled: datetime | None
    deleting: bool

    @classmethod
    def read(cls, body: Json) -> Self:
        metadata = body["metadata"]
        written, _, generation = metadata.get("annotations", {}).get(names.IN_ORDER, "").partition("-")
        last_scheduled = body.get("status", {}).get("lastScheduleTime")
        return cls(
            trigger_uid=metadata["labels"][names.TRIGGER_UID_LABEL],
            intact_as=written if generation == str(metadata["generation"]) and "ownerReferences" in metadata else None,
            last_scheduled=datetime.fromisoformat(last_scheduled) if last_scheduled else None,
            deleting="deletionTimestamp" in metadata,
        )


def cron_job_manifest(owner: Owner, wish: CronJobWish, install: Install) -> Json:
    checked = wish.checked
    assert isinstance(checked.schedule, CronSchedule)
    metadata = {
        "name": job_stem(owner),
        "namespace": owner.namespace,
        "labels": owned_labels(owner),
        "ownerReferences": [owner.reference() | {"controller": True}],
    }
    spec = {
        "schedule": checked.schedule.cron.normalised,
        "timeZone": checked.schedule.zone.key,
        "suspend": wish.suspended,
        "concurrencyPolicy": "Allow" if checked.policy == "allow" else "Forbid",
        "startingDeadlineSeconds": int(checked.latest_unwatched_start.total_seconds()),
        "successfulJobsHistoryLimit": UNLIMITED,
        "failedJobsHistoryLimit": UNLIMITED,
        "jobTemplate": checked.job_template(owner, install),
    }
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": spec}


def manifest_digest(manifest: Json) -> str:
    return digest(to_json(manifest).decode(), 16)
