"""The cursor of a schedule: which slot is due, and what became of those before it."""

from datetime import datetime, timedelta

from belfry.core.checks import Checked
from belfry.core.durations import format_duration
from belfry.core.plans import Facts, Plan
from belfry.core.resources import Trigger
from belfry.core.schedules import Schedule
from belfry.model.status import Cursor

SECOND = timedelta(seconds=1)
# With catchUp: none, a slot that is later than this was missed, though the operator never stopped.
ON_TIME = timedelta(minutes=1)


class Slots:
    """Moves the cursor in a plan's status, and leaves a record for each slot that it passes without a Job."""

    def __init__(self, plan: Plan, schedule: Schedule, passed: datetime) -> None:
        self._plan, self._schedule = plan, schedule
        self.pass_to(passed)

    @property
    def upcoming(self) -> datetime:
        return self._schedule.next_slot(self._passed)

    def newest(self, until: datetime) -> datetime | None:
        slot = self._schedule.last_passed(self._passed, until)
        return slot if slot > self._passed else None

    def skip_through(self, until: datetime, reason: str, why: str) -> None:
        if last := self.newest(until):
            self._plan.skip(self.upcoming, last, reason, why)
            self.pass_to(last)

    def pass_to(self, slot: datetime) -> None:
        self._passed = slot
        self._plan.update(cursor=Cursor(schedule=self._schedule.fingerprint, passed=slot), next_fire_time=self.upcoming)


def arm(plan: Plan, trigger: Trigger, schedule: Schedule, facts: Facts, now: datetime) -> Slots:
    """Finds where the schedule stands. Nothing but the operator's own absence leaves a slot owed."""
    before, fired = facts.status, plan.status.last_fire_time
    if before.cursor and before.cursor.schedule == schedule.fingerprint:
        slots = Slots(plan, schedule, before.cursor.passed)
    elif before.observed_generation == -1 and trigger.generation == 1:
        slots = Slots(plan, schedule, trigger.created)
    else:
        forgo(plan, "ScheduleChanged", "The schedule was changed first.", now)
        # After a step back of the clock, slots that have fired lie ahead again.
        return Slots(plan, schedule, max(now.replace(microsecond=0), fired or trigger.created))

    for slot in sorted(job.slot for job in facts.jobs.values() if job.slot and job.slot >= slots.upcoming):
        slots.skip_through(slot - SECOND, "Missed", "No Job was created for it.")
        slots.pass_to(slot)
    if before.cursor and not before.armed:
        slots.skip_through(now, "NotReady", "The trigger was not ready.")
    return slots


def forgo(plan: Plan, reason: str, why: str, now: datetime) -> None:
    """Disarms, with a record of the fire that was owed, if one was."""
    owed, fired = plan.status.next_fire_time, plan.status.last_fire_time
    if owed and owed <= now and not (fired and fired >= owed):
        plan.skip(owed, owed, reason, why)
    plan.update(next_fire_time=None)


def due_slot(slots: Slots, checked: Checked, facts: Facts, now: datetime) -> datetime | None:
    """The one slot that may still start. However many have passed, they make one run at most."""
    slot = slots.newest(now)
    if slot is None:
        return None
    waiting = facts.status.waiting
    if waiting:
        reason, why = waiting.reason, waiting.message
    else:
        reason, why = "Missed", "The operator was not running, or could not reach the API server."
    missed = not waiting and (slot < facts.running_since or now - slot > ON_TIME)
    if missed and checked.spec.trigger.catch_up == "none":
        slots.skip_through(slot, reason, f"{why} catchUp is none.")
        return None
    if now - slot >= checked.catch_up_window:
        slots.skip_through(
            slot, reason, f"{why} The catchUpWindow of {format_duration(checked.catch_up_window)} ended."
        )
        return None
    slots.skip_through(slot - SECOND, reason, f"{why} Only the newest slot is caught up.")
    return slot
