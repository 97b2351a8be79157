"""Session ids follow from names, so that the operator and a pod agree on them without a word."""

from uuid import NAMESPACE_URL, uuid5


def fresh_session_id(namespace: str, job: str) -> str:
    return str(uuid5(NAMESPACE_URL, f"belfry.dev/{namespace}/jobs/{job}"))


def resumed_session_id(namespace: str, project: str, trigger: str) -> str:
    """By name and not by UID, so that the session outlives a Trigger that is created anew in its project."""
    return str(uuid5(NAMESPACE_URL, f"belfry.dev/{namespace}/projects/{project}/triggers/{trigger}"))
