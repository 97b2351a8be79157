"""Whether a fire starts, waits or is skipped. Every fire, whatever caused it, comes through `admit`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from belfry.core.checks import Checked

PROJECT_FULL = "ProjectFull"


@dataclass(frozen=True, slots=True)
class Fire:
    job: str
    due: datetime
    annotations: dict[str, str]


@dataclass(frozen=True, slots=True)
class Refusal:
    """The API server's answer to the last attempt at creating a Job."""

    message: str
    retry_at: datetime
    attempts: int


@dataclass(frozen=True, slots=True)
class Load:
    """What the other triggers of the project are doing, counting Jobs that are still being created."""

    running: int = 0
    others_wait_longer: bool = False


@dataclass(frozen=True, slots=True)
class Situation:
    checked: Checked
    active: list[str]
    load: Load
    refusal: Refusal | None
    now: datetime


@dataclass(frozen=True, slots=True)
class Start:
    pass


@dataclass(frozen=True, slots=True)
class Wait:
    reason: str
    message: str
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Skipped:
    reason: str
    message: str


Verdict = Start | Wait | Skipped


def previous_run_active(situation: Situation) -> Verdict | None:
    if situation.active and situation.checked.spec.concurrency.policy == "skip":
        return Skipped("PreviousRunActive", f"The run {situation.active[0]} was still going.")
    return None


def project_full(situation: Situation) -> Verdict | None:
    limit = situation.checked.project.limits.max_concurrent_runs
    if situation.load.running + len(situation.active) >= limit or situation.load.others_wait_longer:
        return Wait(PROJECT_FULL, f"The project is at its limits.maxConcurrentRuns of {limit}.")
    return None


def job_refused(situation: Situation) -> Verdict | None:
    refusal = situation.refusal
    if refusal and situation.now < refusal.retry_at:
        return Wait("JobNotCreated", refusal.message, refusal.retry_at)
    return None


CHECKS: tuple[Callable[[Situation], Verdict | None], ...] = (previous_run_active, project_full, job_refused)


def admit(situation: Situation) -> Verdict:
    return next((verdict for check in CHECKS if (verdict := check(situation))), Start())
