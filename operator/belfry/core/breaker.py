"""A trigger that keeps failing tries at doubling distances, so that a broken one does not spend the budget."""

from datetime import datetime, timedelta

from belfry.core.jobs import instant
from belfry.core.plans import Facts, Notice, Plan
from belfry.core.resources import Trigger
from belfry.core.schedules import NEVER, Schedule
from belfry.model.status import LastRun

FAILURES_TO_OPEN = 5
DISTANCE_WITHOUT_A_SCHEDULE = timedelta(minutes=1)
LONGEST_DISTANCE = timedelta(days=1)


def count_failures(plan: Plan, trigger: Trigger, facts: Facts, ended: list[LastRun], schedule: Schedule | None) -> None:
    if facts.status.observed_generation != trigger.generation:
        plan.update(consecutive_failures=None, backoff_until=None)
    for run in ended:
        if run.outcome == "Succeeded":
            plan.update(consecutive_failures=None, backoff_until=None)
        elif run.outcome == "Failed":
            failures = (plan.status.consecutive_failures or 0) + 1
            plan.update(consecutive_failures=failures)
            if failures >= FAILURES_TO_OPEN:
                # From the slot, so that the next try falls on one. How long an event has waited does not count.
                fired = (schedule and plan.status.last_fire_time) or run.start_time
                until = _retry_time(fired, run.finish_time - run.start_time, failures, schedule)
                plan.update(backoff_until=until)
                message = f"{failures} runs in a row have failed. Nothing fires before {instant(until)}."
                plan.notices.append(Notice("BackingOff", message, warning=True))


def _retry_time(fired: datetime, took: timedelta, failures: int, schedule: Schedule | None) -> datetime:
    gap = DISTANCE_WITHOUT_A_SCHEDULE
    if schedule and schedule.next_slot(upcoming := schedule.next_slot(fired)) != NEVER:
        gap = schedule.next_slot(upcoming) - upcoming
    # A run that takes longer than the gap sets the distance itself.
    usual = max(gap, took)
    doublings = min(failures - FAILURES_TO_OPEN + 1, 17)
    return fired + usual * min(1 << doublings, max(LONGEST_DISTANCE // usual, 4))
