"""A run as every interface shows it: its record, and what the cluster adds while it has not ended."""

from collections.abc import Iterator
from typing import Literal

from belfry.controller.running import Controller
from belfry.core.jobs import keyed_job_name
from belfry.core.records import active_run, running_record, skip_record
from belfry.core.resources import Key, Trigger
from belfry.model.history import RunRecord
from belfry.service.run_requests import session_of, skip_id


class RunView(RunRecord):
    state: Literal["queued", "pending", "running", "ended"]
    """`queued` waits for admission, and `pending` has a Job that no pod has picked up. Until the end, the outcome is
    Running."""
    waiting_for: str | None = None
    """Why it is queued or pending, if that is known."""


class LiveRuns:
    def __init__(self, controller: Controller) -> None:
        self._world, self._inbox, self._status_of = controller.world, controller.inbox, controller.status_of

    def view(self, record: RunRecord) -> RunView:
        if record.outcome != "Running":
            return RunView(**dict(record), state="ended")
        pod = self._world.pod_of(record.namespace, record.trigger_uid, record.id)
        trigger = self._world.trigger_with(record.namespace, record.trigger_uid)
        active = (trigger and self._status_of(trigger).active) or []
        if (pod and pod.started) or any(run.job == record.id and run.started for run in active):
            return RunView(**dict(record), state="running")
        trouble = pod.trouble.message if pod and pod.trouble else None
        return RunView(**dict(record), state="pending", waiting_for=trouble if pod else "The Job has no pod yet.")

    def queued_in(self, project: Key, name: str | None) -> list[RunView]:
        named = (each for each in self._triggers_of(project) if name in (None, each.owner.name))
        return sorted((run for trigger in named for run in self._queued(trigger)), key=lambda run: run.due_time)

    def find(self, project: Key, run_id: str) -> RunView | None:
        """A run that the store may not have heard of yet."""
        namespace = project[0]
        if job := self._world.jobs.get((namespace, run_id)):
            trigger = self._world.trigger_with(namespace, job.trigger_uid)
            if trigger and trigger.project == project[1]:
                return self.view(running_record(trigger, active_run(namespace, job), job))
        for trigger in self._triggers_of(project):
            skip = self._status_of(trigger).last_skip
            if skip and skip.id in (run_id, skip_id(run_id)):
                return self.view(skip_record(trigger, skip))
            if queued := next((run for run in self._queued(trigger) if run.id == run_id), None):
                return queued
        return None

    def _triggers_of(self, project: Key) -> Iterator[Trigger]:
        return (trigger for trigger in self._world.triggers.within(project[0]) if trigger.project == project[1])

    def _queued(self, trigger: Trigger) -> Iterator[RunView]:
        status, owner = self._status_of(trigger), trigger.owner
        line = self._inbox.of(trigger.key)
        fires = [(q.id, q.cause, q.received, q.session_id) for q in line.values()]
        requests = [(keyed_job_name(owner, r.value), "request", r.time, None) for r in status.queued_requests or []]
        for run_id, cause, due, session in (*fires, *requests):
            if not self._world.jobs.get((owner.namespace, run_id)):
                yield RunView(
                    namespace=owner.namespace,
                    id=run_id,
                    project=trigger.project,
                    trigger=owner.name,
                    trigger_uid=owner.uid,
                    cause=cause,
                    due_time=due,
                    outcome="Running",
                    session_id=session or session_of(trigger, run_id),
                    state="queued",
                    waiting_for=status.waiting.message if status.waiting else None,
                )
