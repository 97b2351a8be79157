"""Takes back a fire that still waits."""

import asyncio
from collections.abc import Callable, Container

from belfry.controller.inbox import Inbox
from belfry.controller.publishing import Publisher
from belfry.controller.recording import Recorder
from belfry.controller.world import World
from belfry.core.jobs import keyed_job_name
from belfry.core.plans import Plan
from belfry.core.requests import close_request
from belfry.core.resources import Key
from belfry.model.history import RunRecord

LOOK_AGAIN_SECONDS = 0.01


class Withdrawer:
    def __init__(
        self,
        world: World,
        inbox: Inbox,
        publisher: Publisher,
        recorder: Recorder,
        launching: Container[Key],
        wake: Callable[[Key], None],
    ) -> None:
        self._world, self._inbox, self._publisher, self._recorder = world, inbox, publisher, recorder
        self._launching, self._wake = launching, wake

    async def withdraw(self, key: Key, run_id: str, why: str) -> RunRecord | None:
        """Returns the record of the skip, or None if the fire waits no longer."""
        while key in self._launching:  # noqa: ASYNC110
            await asyncio.sleep(LOOK_AGAIN_SECONDS)  # its Job may be on the way
        trigger = self._world.triggers.get(key)
        if trigger is None or self._world.jobs.get((key[0], run_id)):
            return None
        plan = Plan(trigger, self._publisher.status_of(trigger))
        if queued := self._inbox.of(key).get(run_id):
            plan.skip_queued(queued, "Cancelled", why)
        for request in plan.status.queued_requests or []:
            if keyed_job_name(trigger.owner, request.value) == run_id:
                plan.skip(request.time, request.time, "Cancelled", why, request=request.value)
                close_request(plan, request.value)
        if not plan.records:
            return None
        self._recorder.record(plan.records[0])
        self._inbox.settle(key, plan.settled)
        self._publisher.set_status(trigger, plan.status)
        self._wake(key)
        return plan.records[0]
