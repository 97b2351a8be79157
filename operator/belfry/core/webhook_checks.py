"""What can be wrong with a webhook trigger."""

from belfry.core.expressions import program_of
from belfry.core.problems import Problem, unparsed
from belfry.core.quoting import quoted
from belfry.model.trigger import When


def route_of(path: str) -> str:
    """What two ways to write one path have in common."""
    return path.strip().strip("/")


def webhook_problems(when: When) -> list[Problem]:
    problems = unparsed(
        ("spec.trigger.path", _check_path, when.path),
        ("spec.trigger.filter", program_of, when.filter),
        ("spec.trigger.mergeKey", program_of, when.merge_key),
    )
    if not when.secret_name:
        cause = "is needed, since there is no unsigned mode; name one of the Project's webhookSecrets"
        problems.append(Problem("spec.trigger.secretName", cause))
    if not when.signature:
        problems.append(Problem("spec.trigger.signature", "is needed: github, gitlab, standard or bearer"))
    return problems


def _check_path(path: str) -> None:
    route = route_of(path)
    if not route.isprintable():
        raise ValueError(f"{quoted(path)} has a character that cannot be printed")
    if {"", ".", ".."} & set(route.split("/")):
        raise ValueError(f'{quoted(path)} has a part that is empty, "." or "..", which senders and proxies rewrite')
