"""Conditions by the rules of kstatus, derived from what holds a trigger back and never set by hand."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from belfry.core.problems import NotReady, Stalled
from belfry.model.status import Condition, TriggerStatus


@dataclass(frozen=True, slots=True)
class AtRest:
    """The trigger is not armed, and that is as its user wants it."""

    reason: str
    message: str


Hold = NotReady | AtRest


def conditions(
    status: TriggerStatus, hold: Hold | None, notes: list[str], generation: int, now: datetime
) -> list[Condition]:
    def condition(kind: str, holds: bool, reason: str, message: str) -> Condition:
        truth: Literal["True", "False"] = "True" if holds else "False"
        since = next((c.last_transition_time for c in status.conditions if (c.type, c.status) == (kind, truth)), now)
        return Condition(
            type=kind,
            status=truth,
            reason=reason,
            message=message,
            last_transition_time=since,
            observed_generation=generation,
        )

    if isinstance(hold, NotReady):
        unready = [condition(kind, False, hold.reason, str(hold)) for kind in ("Ready", "Armed")]
        return [*unready, condition("Stalled", True, hold.reason, str(hold))] if isinstance(hold, Stalled) else unready
    ready = condition("Ready", True, "Valid", " ".join(("The spec is valid.", *notes)))
    if hold:
        return [ready, condition("Armed", False, hold.reason, hold.message)]
    if status.backoff_until:
        message = f"{status.consecutive_failures} runs in a row have failed, so it tries at doubling distances."
        return [ready, condition("Armed", True, "BackingOff", f"{message} A success or an edit ends that.")]
    if status.cursor and status.cursor.snoozed_until:
        return [ready, condition("Armed", True, "Snoozed", "The next fire has been moved to status.nextFireTime.")]
    if status.next_fire_time is None:
        return [ready, condition("Armed", True, "Listening", f"The trigger fires on its {status.schedule}.")]
    return [ready, condition("Armed", True, "Scheduled", "The trigger fires at status.nextFireTime.")]
