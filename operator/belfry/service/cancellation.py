"""Cancelling a schedule is permanent, by whichever way a caller comes."""

from belfry.core.resources import Trigger


def is_cancelled(trigger: Trigger) -> bool:
    """Belfry does not enable it again. Someone who does so with kubectl has overruled that."""
    return trigger.cancelled and (isinstance(trigger.spec, list) or not trigger.spec.enabled)


def require_not_cancelled(trigger: Trigger, refusal: type[Exception]) -> None:
    if is_cancelled(trigger):
        raise refusal(f"{trigger.owner.name} is cancelled, which is permanent; make a new schedule")
