"""What a run may not write into a trigger, beyond a stronger grant."""

from belfry.core.grants import WEAKEST_FIRST
from belfry.model.base import Json
from belfry.model.run import Turn
from belfry.model.trigger import Run
from belfry.service.errors import Forbidden

_DEFAULT = Run()


def with_defaults_of(author: Turn, spec: Json) -> Json:
    """For a new trigger, where a default would be more than its author has."""
    defaults = {
        "permissionMode": min(_DEFAULT.permission_mode, author.permission_mode, key=WEAKEST_FIRST.index),
        "maxCostUsd": min(_DEFAULT.max_cost_usd, author.max_cost_usd),
    }
    return spec | {"run": defaults | spec["run"]}


def only_disables(before: Json | None, after: Json) -> bool:
    return before is not None and after == before | {"enabled": False}


def require_affordable(author: Turn, cost_usd: float, budget_usd: float) -> None:
    """No run costs more than the daily budget, whatever its trigger says."""
    if min(cost_usd, budget_usd or cost_usd) > author.max_cost_usd:
        raise Forbidden(
            f"The trigger's maxCostUsd is above this run's, which is {author.max_cost_usd:g}, so the run can only "
            "switch it off"
        )


def require_within_bounds(author: Turn, before: Json | None, after: Json, budget_usd: float = 0) -> None:
    if only_disables(before, after):
        return
    was, run = (before or {}).get("run", {}), after["run"]
    most = was.get("maxCostUsd", _DEFAULT.max_cost_usd) if before else author.max_cost_usd
    if run.get("maxCostUsd", _DEFAULT.max_cost_usd) > most:
        raise Forbidden(f"A run cannot raise a trigger's maxCostUsd above {most}")
    require_affordable(author, run.get("maxCostUsd", _DEFAULT.max_cost_usd), budget_usd)
    if run.get("promptsFrom") and any(run.get(field) != was.get(field) for field in ("promptsFrom", "promptFile")):
        raise Forbidden("A run cannot name a prompt in a ConfigMap; give the prompt itself")
    # These take a Secret or a volume, and what is sent to them may be meant for another trigger.
    if after["trigger"]["type"] in ("webhook", "channel") and after["trigger"] != (before or {}).get("trigger"):
        raise Forbidden("A run cannot set up a webhook or a channel, or change what one listens to")
