"""What the pod of a run shows: whether it has started, what keeps it from starting, and how it ended."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from pydantic import ValidationError

from belfry.model import names
from belfry.model.base import Json
from belfry.model.run import Report, Statement

MAX_CAUSE_CHARACTERS = 1000
_ON_ITS_WAY = ("ContainerCreating", "PodInitializing")


@dataclass(frozen=True, slots=True)
class Ending:
    report: Report
    time: datetime


@dataclass(frozen=True, slots=True)
class Trouble:
    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class Pod:
    name: str
    job: str
    trigger_uid: str
    ending: Ending | None
    created: datetime | None = None
    started: bool = False
    """From here on it may have cost money."""
    checking_out: bool = False
    checked_out: datetime | None = None
    has_sandbox: bool = False
    """Its volumes are mounted and its network is up, so earlier Events about them are past."""
    trouble: Trouble | None = None
    deserted: Ending | None = None
    """The gateway has ended, and the agent has not."""
    deleted_by: datetime | None = None

    @classmethod
    def read(cls, body: Json) -> Self:
        metadata, status = body["metadata"], body.get("status", {})
        containers = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
        states = {container["name"]: container["state"] for container in containers}
        stopped = {name: state["terminated"] for name, state in states.items() if "terminated" in state}
        created = datetime.fromisoformat(metadata["creationTimestamp"])
        gateway, deleted_by = states.get(names.GATEWAY_CONTAINER, {}), metadata.get("deletionTimestamp")
        started = "running" in gateway or bool(gateway.get("terminated", {}).get("startedAt"))
        over = status.get("phase") == "Failed" or {names.AGENT_CONTAINER, names.GATEWAY_CONTAINER} <= stopped.keys()
        time = max(
            (datetime.fromisoformat(s["finishedAt"]) for s in stopped.values() if s.get("finishedAt")), default=created
        )
        ending = (
            Ending(_report(status, stopped, deleted=bool(deleted_by)), time)
            if over or "terminated" in gateway
            else None
        )
        return cls(
            name=metadata["name"],
            job=metadata["labels"].get("batch.kubernetes.io/job-name", ""),
            trigger_uid=metadata["labels"][names.TRIGGER_UID_LABEL],
            ending=ending if over else None,
            created=created,
            started=started,
            checking_out="running" in states.get(names.CHECKOUT_CONTAINER, {}),
            checked_out=time if names.CHECKOUT_CONTAINER in stopped else None,
            has_sandbox=any(
                (condition["type"], condition["status"]) == ("PodReadyToStartContainers", "True")
                for condition in status.get("conditions", [])
            ),
            trouble=trouble_of(status, states),
            deserted=None if over else ending,
            deleted_by=datetime.fromisoformat(deleted_by) if deleted_by else None,
        )


def failure(reason: str, summary: str, cost_usd: float | None = None) -> Report:
    return Report(outcome="Failed", reason=reason, summary=summary.strip()[:MAX_CAUSE_CHARACTERS], cost_usd=cost_usd)


def trouble_of(status: Json, states: dict[str, Json]) -> Trouble | None:
    for condition in status.get("conditions", []):
        if (condition["type"], condition["status"]) == ("PodScheduled", "False"):
            return Trouble(condition.get("reason", "Unschedulable"), condition.get("message", ""))
    for state in states.values():
        if (waiting := state.get("waiting")) and waiting.get("reason") not in _ON_ITS_WAY:
            return Trouble(waiting.get("reason", ""), waiting.get("message", ""))
    return None


def _report(status: Json, stopped: dict[str, Json], *, deleted: bool) -> Report:
    """The agent's report, under the gateway's word on money, unless Kubernetes knows a truer cause."""
    try:
        statement = Statement.model_validate_json(stopped.get(names.GATEWAY_CONTAINER, {}).get("message", ""))
    except ValidationError:
        statement = None
    report = _own_report(stopped, statement)
    if report.outcome != "Succeeded":
        report = _killed(status) or _out_of_memory(stopped, deleted=deleted) or report
    if statement:
        return report.model_copy(update={"cost_usd": statement.cost_usd, "usage": statement.usage})
    # The agent's own figure is not believed, since a shell could have written it.
    return report.model_copy(update={"cost_usd": None})


def _own_report(stopped: dict[str, Json], statement: Statement | None) -> Report:
    if statement and statement.verdict:
        return statement.verdict
    for name in (names.CHECKOUT_CONTAINER, names.AGENT_CONTAINER, names.GATEWAY_CONTAINER):
        state = stopped.get(name)
        if state is None or (name == names.CHECKOUT_CONTAINER and state["exitCode"] == 0):
            continue
        message = state.get("message", "")
        try:
            return Report.model_validate_json(message)
        except ValidationError:
            cause = f"The container {name} ended with exit code {state['exitCode']} and left no result."
            return failure(state.get("reason", "PodFailed"), f"{cause} {message[-MAX_CAUSE_CHARACTERS // 2 :]}")
    return failure("PodFailed", "The pod ended before its containers had run.")


def _out_of_memory(stopped: dict[str, Json], *, deleted: bool) -> Report | None:
    for name, state in stopped.items():
        # The container runtime can miss the kernel's notice, and nothing else kills a pod that nobody deleted.
        if state.get("reason") == "OOMKilled" or (
            (state.get("reason"), state["exitCode"]) == ("Error", 137) and not deleted
        ):
            mend = " Raise the Project's pod.resources.limits.memory." if name == names.AGENT_CONTAINER else ""
            return failure("OOMKilled", f"The container {name} ran out of memory.{mend}")
    return None


def _killed(status: Json) -> Report | None:
    if status.get("reason"):
        return failure(status["reason"], status.get("message", ""))
    for condition in status.get("conditions", []):
        if (condition["type"], condition["status"]) == ("DisruptionTarget", "True"):
            return failure("Evicted", f"{condition.get('reason')}: {condition.get('message', '')}")
    return None
