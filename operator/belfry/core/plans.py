"""What a decision is made from, and what it comes to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from belfry.core.admission import Fire, Load, Refusal
from belfry.core.checks import Checked
from belfry.core.cron_jobs import CronJobWish
from belfry.core.jobs import instant
from belfry.core.problems import NotReady
from belfry.core.resources import Project
from belfry.core.runs import Job, Pod
from belfry.model.run import Report
from belfry.model.status import Skip, TriggerStatus


@dataclass(frozen=True, slots=True)
class Facts:
    status: TriggerStatus
    """The newest status, which the API server may not have yet."""
    project: Project | None
    running_since: datetime
    missing: NotReady | None = None
    jobs: Mapping[str, Job] = field(default_factory=dict)
    pods: Mapping[str, Pod] = field(default_factory=dict)
    """By the name of their Job."""
    load: Load = field(default_factory=Load)
    group_load: Load = field(default_factory=Load)
    refusal: Refusal | None = None
    cron_job_refusal: str | None = None
    requests: tuple[str, ...] = ()
    """Values that belfry.dev/run-requested has had since the last decision."""


@dataclass(frozen=True, slots=True)
class Notice:
    """Becomes a Kubernetes Event."""

    reason: str
    message: str
    warning: bool = False


@dataclass(slots=True)
class Plan:
    """Filled in step by step by `decide`."""

    status: TriggerStatus
    start: tuple[Fire, Checked] | None = None
    expects_cron_job: bool = False
    """The CronJob may start the coming slot, so room is kept for it."""
    cron_job: CronJobWish | None = None
    stop: dict[str, Report] = field(default_factory=dict)
    prune: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    wake_at: datetime | None = None

    def update(self, **fields: Any) -> None:
        self.status = self.status.model_copy(update=fields)

    def wake_by(self, moment: datetime) -> None:
        self.wake_at = min(moment, self.wake_at or moment)

    def skip(self, first: datetime, last: datetime, reason: str, why: str) -> None:
        what = f"the fire due at {instant(last)}" if first == last else f"all from {instant(first)} to {instant(last)}"
        message = f"Skipped {what}. {why}"
        self.update(last_skip=Skip(time=last, reason=reason, message=message))
        self.notices.append(Notice("Skipped", f"{reason}: {message}", warning=True))
