"""Brings the runs in a trigger's status into line with its Jobs."""

from datetime import datetime

from belfry.core.jobs import instant
from belfry.core.plans import Facts, Notice, Plan
from belfry.core.requests import close_request
from belfry.core.resources import Trigger
from belfry.core.runs import REPORT_GRACE, Ending, Job, run_ending
from belfry.model.status import ActiveRun, LastRun, TriggerStatus

FINISHED_JOBS_KEPT = 3


def is_new(job: Job, status: TriggerStatus) -> bool:
    if job.request:
        return any(request.value == job.request for request in status.queued_requests or [])
    return job.slot is not None and (status.last_schedule_time is None or job.slot > status.last_schedule_time)


def follow_runs(plan: Plan, facts: Facts, now: datetime) -> list[LastRun]:
    """A fire counts from the moment its Job is seen, so that recovery after a crash is the everyday path.

    Returns the runs that have just ended.
    """
    status = plan.status
    runs = {run.job: run for run in status.active or []}
    for job in sorted(facts.jobs.values(), key=_age):
        if job.name in runs:
            continue
        if is_new(job, status):
            _note_fire(plan, job)
        elif _is_over(job, facts, now):
            continue
        runs[job.name] = ActiveRun(job=job.name, start_time=job.created)

    endings: list[tuple[Ending, ActiveRun]] = []
    for name in list(runs):
        known = facts.jobs.get(name)
        if ending := run_ending(known, facts.pods.get(name), now):
            endings.append((ending, runs.pop(name)))
        elif known and known.ending:
            plan.wake_by(known.ending.time + REPORT_GRACE)
    plan.update(active=list(runs.values()) or None)
    return [_record(plan, run, ending) for ending, run in sorted(endings, key=lambda ended: ended[0].time)]


def prunable(trigger: Trigger, facts: Facts) -> list[str]:
    """A Job's name is the lock on its fire, so it stays until the status in the API server has passed it."""
    stored = trigger.status
    unrecorded = {run.job for status in (stored, facts.status) for run in status.active or []}
    unhandled = {trigger.controls.run_requested} - {None, *(stored.handled_requests or [])}
    done = [
        job
        for job in facts.jobs.values()
        if job.ending and job.name not in unrecorded and job.request not in unhandled and not is_new(job, stored)
    ]
    return [job.name for job in sorted(done, key=_age)[:-FINISHED_JOBS_KEPT]]


def _age(job: Job) -> datetime:
    return job.due or job.created


def _note_fire(plan: Plan, job: Job) -> None:
    plan.update(last_fire_time=_age(job), last_schedule_time=job.slot or plan.status.last_schedule_time)
    if job.request:
        close_request(plan, job.request)
    cause = "on request" if job.request else f"due at {instant(_age(job))}"
    plan.notices.append(Notice("Fired", f"Started the Job {job.name}, {cause}."))


def _is_over(job: Job, facts: Facts, now: datetime) -> bool:
    last_run = facts.status.last_run
    recorded = last_run is not None and last_run.job == job.name
    return recorded or bool(job.ending or run_ending(job, facts.pods.get(job.name), now))


def _record(plan: Plan, run: ActiveRun, ending: Ending) -> LastRun:
    report, finish_time = ending.report, ending.time.replace(microsecond=0)
    last_run = LastRun(**dict(report), job=run.job, start_time=run.start_time, finish_time=finish_time)
    plan.update(last_run=last_run)
    if report.outcome == "Succeeded":
        plan.notices.append(Notice("RunSucceeded", f"The run {run.job} succeeded."))
    else:
        cause = f"The run {run.job} ended with {report.reason}: {report.summary}"
        plan.notices.append(Notice(f"Run{report.outcome}", cause, warning=True))
    return last_run
