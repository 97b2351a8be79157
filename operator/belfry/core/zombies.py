"""Runs that would never end by themselves. Each is stopped, and fails with its cause."""

from datetime import datetime, timedelta

from belfry.core.durations import format_duration
from belfry.core.plans import Facts, Plan
from belfry.core.pod_states import Pod, Trouble, failure
from belfry.core.runs import Job
from belfry.model.run import Report

# Of the time that a pod has to start, a known cause gets this part to go away by itself.
PATIENCE_WITH_A_CAUSE = 0.1
DESERTED_GRACE = timedelta(seconds=20)


def stop_zombies(plan: Plan, facts: Facts, now: datetime) -> None:
    for run in plan.status.active or []:
        job = facts.jobs.get(run.job)
        if job is None or job.stopped or job.ending or (run.started and run.job not in facts.pods):
            continue
        if found := _diagnosis(plan, job, facts.pods.get(run.job), facts, now):
            deadline, report = found
            if now >= deadline:
                plan.stop[job.name] = report
            else:
                plan.wake_by(deadline)


def _diagnosis(plan: Plan, job: Job, pod: Pod | None, facts: Facts, now: datetime) -> tuple[datetime, Report] | None:
    """When to give up on the run if nothing changes, and what to say then."""
    if pod and pod.deserted:
        return pod.deserted.time + DESERTED_GRACE, pod.deserted.report
    if pod and not pod.trouble and (pod.started or pod.checking_out):
        return None
    late = max((pod and pod.checked_out) or job.began, job.began) + facts.start_timeout
    early = ((pod and (pod.checked_out or pod.created)) or job.created) + facts.start_timeout * PATIENCE_WITH_A_CAUSE
    trouble = pod.trouble if pod else None
    if trouble is None and not (pod and pod.has_sandbox):
        # A quota or a volume shows only in Events, which are fetched only once a start is overdue.
        if now >= early:
            plan.needs_warnings = True
        else:
            plan.wake_by(early)
        trouble = facts.warnings.get(pod.name if pod else job.name)
    cost = None if pod and pod.started else 0.0
    if trouble is None:
        summary = f"The run's pod did not start within {format_duration(facts.start_timeout)}."
        return late, failure("PodNotStarted", summary, cost)
    report = failure("PodNotStarted", f"{trouble.reason}: {trouble.message}", cost)
    return late if _may_pass(trouble) else early, report


def _may_pass(trouble: Trouble) -> bool:
    """An autoscaler takes minutes to bring a node, and a volume to move to it."""
    return (
        trouble.reason in ("Unschedulable", "SchedulingGated", "FailedAttachVolume")
        and "not found" not in trouble.message
    )
