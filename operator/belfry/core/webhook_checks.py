"""What can be wrong with a webhook trigger."""

from belfry.core.problems import Problem
from belfry.model.trigger import When


def webhook_problems(when: When) -> list[Problem]:
    if when.secret_name and not when.signature:
        return [Problem("spec.trigger.signature", "is needed with secretName: github, gitlab, standard or bearer")]
    return []
