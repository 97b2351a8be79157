"""Warm starts: the Job of the coming slot is created early, and held until that slot is admitted.

A held Job is no run. It has no record, overlaps nothing and reserves no money. Admission happens when the slot is
due, as for any fire, and releases the held Job where it would otherwise create one.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from belfry.core.admission import Fire
from belfry.core.checks import Checked
from belfry.core.durations import parse_duration
from belfry.core.jobs import digest, instant, job_stem
from belfry.core.plans import Facts, Plan

# A slot that has to wait longer than this starts cold.
HELD_PAST_DUE = timedelta(minutes=1)
# Creates are spread over this part of the window, which leaves the rest for the pods to start.
SPREAD = 1 / 3
RECHECK = timedelta(seconds=1)


def held_name(plan: Plan, checked: Checked, due: datetime) -> str:
    """Whatever would make another Job makes another name, so a held Job that is out of date is never released."""
    made_from = f"{instant(due)} {plan.trigger.generation} {checked.project.model_dump_json()}"
    return f"{job_stem(plan.trigger.owner)}-w{digest(made_from, 12)}"


def warm_up(plan: Plan, checked: Checked, facts: Facts, slot: datetime, due: datetime, now: datetime) -> None:
    """Keeps the held Job of this slot, or creates it."""
    if checked.spec.run.warm_up is None or now >= due + HELD_PAST_DUE:
        return
    window = parse_duration(checked.spec.run.warm_up)
    begins = due - window * (1 - SPREAD * int(digest(plan.trigger.owner.uid, 4), 16) / 0x10000)
    if now < begins:
        plan.wake_by(begins)
        return
    name = held_name(plan, checked, due)
    if name in facts.held:
        plan.discard -= {name}
        plan.wake_by(due + HELD_PAST_DUE)
    elif now < due and not plan.start and not facts.held and not facts.refusal:
        if facts.warm_load.running < checked.project.limits.max_concurrent_runs:
            plan.start = Fire(name, due, slot=slot, held=True), checked
        else:
            plan.wake_by(now + RECHECK)


def warm_or_cold(plan: Plan, checked: Checked, facts: Facts, fire: Fire, now: datetime) -> Fire | None:
    """How an admitted fire starts. None while a held Job that is of no use has yet to go."""
    if fire.slot is None or not facts.held:
        return fire
    name = held_name(plan, checked, fire.due)
    job, pod = facts.held.get(name), facts.pods.get(name)
    broken = job is None or job.ending or (pod and (pod.ending or pod.deserted or pod.deleted_by))
    if not broken and now < fire.due + HELD_PAST_DUE:
        plan.discard -= {name}
        return replace(fire, job=name, releases=True)
    # The two would have different names, so only the held Job's absence rules out that both run.
    plan.wake_by(now + RECHECK)
    return None
