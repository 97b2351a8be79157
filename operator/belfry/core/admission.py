"""Whether a fire starts, waits or is skipped. Every fire, whatever caused it, comes through `admit`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from belfry.core.checks import Checked
from belfry.core.jobs import instant
from belfry.model import names

PROJECT_FULL = "ProjectFull"
GROUP_BUSY = "GroupBusy"


@dataclass(frozen=True, slots=True)
class Fire:
    job: str
    due: datetime
    slot: datetime | None = None
    request: str | None = None

    @property
    def annotations(self) -> dict[str, str]:
        slot = self.slot and instant(self.slot)
        noted = {names.DUE_AT: instant(self.due), names.SCHEDULED_AT: slot, names.RUN_REQUESTED: self.request}
        return {name: value for name, value in noted.items() if value}


@dataclass(frozen=True, slots=True)
class Refusal:
    """The API server's answer to the last attempt at creating a Job."""

    message: str
    retry_at: datetime
    attempts: int


@dataclass(frozen=True, slots=True)
class Load:
    """What the other triggers of a project or a group are doing, counting Jobs that are still being created."""

    running: int = 0
    others_wait_longer: bool = False
    one_running: str | None = None
    reserved_usd: float = 0


@dataclass(frozen=True, slots=True)
class Money:
    spent_usd: float
    """By the project, today."""
    reserved_usd: float
    """For the trigger's own runs."""


@dataclass(frozen=True, slots=True)
class Situation:
    checked: Checked
    active: list[str]
    load: Load
    group_load: Load
    refusal: Refusal | None
    now: datetime
    money: Money
    newer_is_due: bool = False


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


@dataclass(frozen=True, slots=True)
class Replace(Wait):
    """Stop the trigger's runs, and wait until their pods have ended."""


Verdict = Start | Wait | Skipped


def previous_run_active(situation: Situation) -> Verdict | None:
    policy = situation.checked.policy
    if policy == "replace" and situation.newer_is_due:
        return Skipped("Replaced", "A newer fire took its place.")
    if not situation.active or policy == "allow":
        return None
    previous = situation.active[0]
    if policy == "skip":
        return Skipped("PreviousRunActive", f"The run {previous} was still going.")
    if policy == "replace":
        return Replace("Replacing", f"The run {previous} is being stopped.")
    return Wait("PreviousRunActive", f"The run {previous} has to end first.")


def group_busy(situation: Situation) -> Verdict | None:
    load = situation.group_load
    if load.running or load.others_wait_longer:
        holder = f"the trigger {load.one_running}" if load.one_running else "a trigger that has waited longer"
        return Wait(GROUP_BUSY, f'The group "{situation.checked.spec.concurrency.group}" is held by {holder}.')
    return None


def project_full(situation: Situation) -> Verdict | None:
    limit = situation.checked.project.limits.max_concurrent_runs
    if situation.load.running + len(situation.active) >= limit or situation.load.others_wait_longer:
        return Wait(PROJECT_FULL, f"The project is at its limits.maxConcurrentRuns of {limit}.")
    return None


def budget_spent(situation: Situation) -> Verdict | None:
    return _over_budget(situation, 0)


def budget_reserved(situation: Situation) -> Verdict | None:
    """Comes after the wait for room, by the end of which most reservations have turned into far smaller costs."""
    return _over_budget(situation, situation.load.reserved_usd + situation.money.reserved_usd)


def _over_budget(situation: Situation, reserved: float) -> Verdict | None:
    budget, cap = situation.checked.project.limits.daily_budget_usd, situation.checked.max_cost_usd
    spent = situation.money.spent_usd
    if round(spent + reserved + cap - budget, 6) <= 0:
        return None
    taken = f"${spent:.2f} is spent" + (f" and ${reserved:.2f} reserved" if reserved else "")
    return Skipped("OverBudget", f"Of the daily budget of ${budget:.2f}, {taken}, and a run may cost ${cap:.2f}.")


def job_refused(situation: Situation) -> Verdict | None:
    refusal = situation.refusal
    if refusal and situation.now < refusal.retry_at:
        return Wait("JobNotCreated", refusal.message, refusal.retry_at)
    return None


CHECKS: tuple[Callable[[Situation], Verdict | None], ...] = (
    previous_run_active,
    group_busy,
    budget_spent,
    project_full,
    budget_reserved,
    job_refused,
)


def admit(situation: Situation) -> Verdict:
    return next((verdict for check in CHECKS if (verdict := check(situation))), Start())
