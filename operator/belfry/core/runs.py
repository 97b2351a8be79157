"""What Kubernetes shows of a run, and how to tell from it that the run has ended."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from pydantic import ValidationError

from belfry.core.jobs import digest
from belfry.model import names
from belfry.model.base import Json
from belfry.model.run import Report

# Jobs and pods come through separate watches, so a Job's end can be seen before its pod's report.
REPORT_GRACE = timedelta(seconds=5)
MAX_CAUSE_CHARACTERS = 1000


@dataclass(frozen=True, slots=True)
class Ending:
    report: Report
    time: datetime


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    trigger_uid: str
    created: datetime
    slot: datetime | None
    due: datetime | None
    request: str | None
    by_cron_job: bool
    owned: bool
    """Whether the Trigger is among its owners. A CronJob's Job is not born so."""
    stopped: Report | None
    """Why the operator has told it to stop."""
    ending: Ending | None

    @classmethod
    def read(cls, body: Json) -> Self:
        metadata = body["metadata"]
        noted = metadata.get("annotations", {})
        owners = {owner["kind"] for owner in metadata.get("ownerReferences", [])}
        slot = (
            datetime.fromisoformat(noted[names.SCHEDULED_AT]) if names.SCHEDULED_AT in noted else _named_slot(metadata)
        )
        return cls(
            name=metadata["name"],
            trigger_uid=metadata["labels"][names.TRIGGER_UID_LABEL],
            created=datetime.fromisoformat(metadata["creationTimestamp"]),
            slot=slot,
            due=datetime.fromisoformat(noted[names.DUE_AT]) if names.DUE_AT in noted else slot,
            request=noted.get(names.RUN_REQUESTED),
            by_cron_job="CronJob" in owners,
            owned="Trigger" in owners,
            stopped=Report.model_validate_json(noted[names.STOPPED]) if names.STOPPED in noted else None,
            ending=_job_ending(body.get("status", {})),
        )


@dataclass(frozen=True, slots=True)
class Pod:
    name: str
    job: str
    trigger_uid: str
    ending: Ending | None

    @classmethod
    def read(cls, body: Json) -> Self:
        metadata = body["metadata"]
        return cls(
            name=metadata["name"],
            job=metadata["labels"].get("batch.kubernetes.io/job-name", ""),
            trigger_uid=metadata["labels"][names.TRIGGER_UID_LABEL],
            ending=_pod_ending(body),
        )


def run_ending(job: Job | None, pod: Pod | None, now: datetime) -> Ending | None:
    """None while the run may still be doing something."""
    reported = pod.ending if pod else None
    if job is None:
        if pod and not reported:
            return None
        if reported and reported.report.outcome != "Cancelled":
            return reported
        cost = reported.report.cost_usd if reported else None
        summary = "The Job was deleted before it had a result."
        return Ending(Report(outcome="Lost", reason="JobDeleted", summary=summary, cost_usd=cost), now)
    if job.stopped and not (reported and reported.report.outcome == "Succeeded"):
        ended = reported or (None if pod else job.ending)
        if ended:
            return Ending(job.stopped.model_copy(update={"cost_usd": ended.report.cost_usd}), ended.time)
    if reported:
        return reported
    return job.ending if job.ending and now >= job.ending.time + REPORT_GRACE else None


def _named_slot(metadata: Json) -> datetime | None:
    """A CronJob names a Job after the minute for which it was scheduled."""
    stem, _, minutes = metadata["name"].rpartition("-")
    if (
        minutes.isdecimal()
        and len(minutes) == 8
        and stem.endswith(digest(metadata["labels"][names.TRIGGER_UID_LABEL], 8))
    ):
        return datetime.fromtimestamp(int(minutes) * 60, UTC)
    return None


def _job_ending(status: Json) -> Ending | None:
    for condition in status.get("conditions", []):
        if condition["status"] != "True" or condition["type"] not in ("Complete", "Failed"):
            continue
        if condition["type"] == "Complete":
            report = Report(outcome="Succeeded", summary="The run's pod was deleted before its answer was read.")
        elif condition.get("reason") == "DeadlineExceeded":
            report = _failure("DeadlineExceeded", "The Job passed its deadline with no result from its pod.")
        else:
            report = _failure("PodLost", "The run's pod failed and was deleted before its result was read.")
        return Ending(report, datetime.fromisoformat(condition["lastTransitionTime"]))
    return None


def _pod_ending(body: Json) -> Ending | None:
    status = body.get("status", {})
    states = {container["name"]: container["state"] for container in status.get("containerStatuses", [])}
    stopped = states.get(names.AGENT_CONTAINER, {}).get("terminated")
    if stopped is None and status.get("phase") != "Failed":
        return None
    stopped = stopped or {}
    time = datetime.fromisoformat(stopped.get("finishedAt") or body["metadata"]["creationTimestamp"])
    message = stopped.get("message") or status.get("message", "")
    try:
        return Ending(Report.model_validate_json(message), time)
    except ValidationError:
        reason = status.get("reason") or stopped.get("reason", "PodFailed")
        exit_code = f" with exit code {stopped['exitCode']}" if stopped else ""
        cause = f"The pod ended{exit_code} and left no result. {message[-MAX_CAUSE_CHARACTERS:]}"
        return Ending(_failure(reason, cause.strip()), time)


def _failure(reason: str, summary: str) -> Report:
    return Report(outcome="Failed", reason=reason, summary=summary)
