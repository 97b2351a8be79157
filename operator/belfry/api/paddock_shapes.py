"""Triggers in the shapes that Paddock's clients read. The models give the schema; long lists are built as dicts."""

from datetime import UTC, datetime
from typing import Literal

from belfry.model.base import Json, Record
from belfry.model.trigger import Concurrency, Run, TriggerSpec, When
from belfry.service.triggers import TriggerView

STATUSES = {"Succeeded": "completed", "Failed": "failed", "Lost": "failed", "Cancelled": "cancelled"}
EXIT_REASONS = {
    "Succeeded": "success",
    "Cancelled": "cancelled",
    "MaxTurns": "max_turns",
    "Timeout": "timeout",
    "NoProgress": "timeout",
    "DeadlineExceeded": "timeout",
}


class Definition(Record):
    trigger: When
    run: Run
    enabled: bool = False
    concurrency: Concurrency | None = None


class TriggerDto(Definition):
    name: str
    agent_name: str
    managed_by: str | None = None
    """Present if a ConfigMap or a GitOps tool owns it."""
    paused: Literal[True] | None = None
    snoozed_until: datetime | None = None


class RuntimeRun(Record):
    job_id: str
    session_id: str
    status: Literal["pending", "running", "completed", "failed", "cancelled"]
    exit_reason: Literal["success", "error", "max_turns", "timeout", "cancelled"] | None
    started_at: datetime
    finished_at: datetime | None
    duration_seconds: float | None
    summary: str | None


class RuntimeItem(Record):
    name: str
    type: str
    running: bool
    next_run_at: datetime | None
    schedule_status: Literal["idle", "running", "disabled"] | None
    last_error: str | None
    last_run: RuntimeRun | None


def trigger_dto(view: TriggerView, spec: TriggerSpec) -> Json:
    written = spec.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    when = {field: value for field, value in written["trigger"].items() if field not in ("event", "true")}
    run = written["run"] | {"session": spec.run.session, "tools": spec.run.tools}
    if not spec.run.model:
        run.pop("model", None)
    ours = {
        "concurrency": written.get("concurrency"),
        "managedBy": view.managed_by,
        "paused": view.paused,
        "snoozedUntil": _time(view.snoozed_until),
    }
    return {
        "name": view.name,
        "agentName": f"trigger-{spec.project}-{view.name}",
        "trigger": when | ({"on": event} if (event := spec.trigger.event_name) else {}),
        "run": run,
        "enabled": spec.enabled,
    } | {field: value for field, value in ours.items() if value}


def runtime_item(view: TriggerView) -> Json:
    kind, running, last = view.type, view.running, view.last_run
    item = {"name": view.name, "type": kind, "running": running, "lastRun": _latest_run(view)}
    if kind != "schedule":
        return item | {"nextRunAt": None, "scheduleStatus": None, "lastError": None}
    armed = view.enabled and not view.paused and (view.status.armed or not view.judged)
    failure = (last.summary or last.reason) if last and STATUSES[last.outcome] == "failed" else None
    return item | {
        "nextRunAt": _time(view.next_fire_time) if armed else None,
        "scheduleStatus": "running" if running else "idle" if armed else "disabled",
        "lastError": view.problem or failure,
    }


def _latest_run(view: TriggerView) -> Json | None:
    if active := view.status.active:
        run = active[-1]
        return {
            "jobId": run.job,
            "sessionId": run.session_id or view.session_of(run.job),
            "status": "running" if run.started else "pending",
            "startedAt": _time(run.start_time),
        } | dict.fromkeys(("exitReason", "finishedAt", "durationSeconds", "summary"))
    if not (last := view.last_run):
        return None
    return {
        "jobId": last.job,
        "sessionId": view.session_of(last.job),
        "status": STATUSES[last.outcome],
        "startedAt": _time(last.start_time),
        "exitReason": EXIT_REASONS.get(last.outcome) or EXIT_REASONS.get(last.reason or "", "error"),
        "finishedAt": _time(last.finish_time),
        "durationSeconds": max(0, (last.finish_time - last.start_time).total_seconds()),
        "summary": last.summary or None,
    }


def _time(moment: datetime | None) -> str | None:
    """As JavaScript's toISOString writes it."""
    return f"{moment.astimezone(UTC).isoformat(timespec='milliseconds')[:-6]}Z" if moment else None
