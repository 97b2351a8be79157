"""The one decision about a trigger: from what is known of it at an instant, to what to do and what to show."""

from datetime import datetime

from belfry.core.admission import Fire, Situation, Skipped, Start, Wait, admit
from belfry.core.checks import Checked, check
from belfry.core.conditions import AtRest, Hold, conditions
from belfry.core.following import follow_runs, prunable
from belfry.core.jobs import instant, slot_job_name
from belfry.core.plans import Facts, Notice, Plan
from belfry.core.problems import NotReady
from belfry.core.resources import Trigger
from belfry.core.slots import arm, due_slot, forgo
from belfry.model import names
from belfry.model.status import Waiting

DISABLED = AtRest("Disabled", "Set spec.enabled to true to arm this trigger.")


def decide(trigger: Trigger, facts: Facts, now: datetime) -> Plan:
    plan = Plan(facts.status, prune=prunable(trigger.status, facts))
    follow_runs(plan, facts, now)
    plan.update(waiting=None)
    hold: Hold | None
    notes: tuple[str, ...] = ()
    try:
        checked = check(trigger.spec, facts.project)
    except NotReady as problem:
        hold = problem
        plan.update(tools=None, schedule=None)
    else:
        hold, notes = _hold(checked, facts), checked.notes
        plan.update(tools=list(checked.grant.tools), schedule=checked.schedule.label)
        if hold is None:
            _fire_what_is_due(plan, trigger, checked, facts, now)
        elif facts.missing:
            notes = (*notes, f"It cannot fire yet: {facts.missing}.")
    if hold:
        _disarm(plan, hold, now)
    shown = conditions(facts.status.conditions, hold, notes, trigger.generation, now.replace(microsecond=0))
    if isinstance(hold, NotReady) and shown != facts.status.conditions:
        plan.notices.append(Notice(hold.reason, str(hold), warning=True))
    plan.update(observed_generation=trigger.generation, armed=hold is None, conditions=shown)
    return plan


def _hold(checked: Checked, facts: Facts) -> Hold | None:
    return facts.missing if checked.spec.enabled else DISABLED


def _disarm(plan: Plan, hold: Hold, now: datetime) -> None:
    if isinstance(hold, AtRest):
        forgo(plan, hold.reason, f"The trigger was {hold.reason.lower()} first.", now)
        plan.update(cursor=None)
    else:
        # The cursor stays, so that a Secret that is away for a moment does not restart a week's interval.
        forgo(plan, hold.reason, f"{hold}.", now)


def _fire_what_is_due(plan: Plan, trigger: Trigger, checked: Checked, facts: Facts, now: datetime) -> None:
    slots = arm(plan, trigger, checked.schedule, facts, now)
    if slot := due_slot(slots, checked, facts, now):
        active = [run.job for run in plan.status.active or []]
        match admit(Situation(checked, active, facts.load, facts.refusal, now)):
            case Start():
                # The cursor moves once the Job is seen. After a crash before that, the slot is still due.
                fire = Fire(slot_job_name(trigger.owner, slot), slot, {names.SCHEDULED_AT: instant(slot)})
                plan.start = fire, checked
                plan.update(waiting=facts.status.waiting)
                return
            case Wait() as wait:
                _wait(plan, wait, facts.status.waiting, slot)
                plan.wake_by(min(checked.schedule.next_slot(slot), slot + checked.catch_up_window))
                return
            case Skipped(reason, message):
                slots.skip_through(slot, reason, message)
    plan.wake_by(slots.upcoming)


def _wait(plan: Plan, wait: Wait, before: Waiting | None, due: datetime) -> None:
    plan.update(waiting=Waiting(since=before.since if before else due, reason=wait.reason, message=wait.message))
    if before is None or before.reason != wait.reason:
        plan.notices.append(Notice("Waiting", f"{wait.reason}: {wait.message}"))
    if wait.until:
        plan.wake_by(wait.until)
