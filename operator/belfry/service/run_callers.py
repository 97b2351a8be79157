"""A run as a caller. Its grant is the one in its Job, whatever has become of its trigger since."""

from dataclasses import dataclass
from datetime import UTC, datetime

from belfry.cluster.reviews import Unauthenticated
from belfry.controller.running import Controller
from belfry.controller.world import World
from belfry.core.checks import check
from belfry.core.grants import Grant, covers
from belfry.core.jobs import Owner
from belfry.core.problems import NotReady
from belfry.core.records import active_run
from belfry.core.resources import BY_A_RUN, Trigger
from belfry.core.runs import run_ending
from belfry.model.inbound import Ceiling
from belfry.model.run import Turn
from belfry.service.callers import Caller, Right


@dataclass(frozen=True, slots=True)
class RunCaller:
    trigger: Owner
    job: str
    session_id: str | None
    turn: Turn
    depth: int
    world: World

    @property
    def name(self) -> str:
        return f"the run {self.job}"

    @property
    def grant(self) -> Grant:
        return Grant.held_by(self.turn)

    @property
    def ceiling(self) -> Ceiling:
        return self.grant.ceiling(self.turn.max_cost_usd)

    async def may(self, right: Right, namespace: str, project: str) -> bool:
        at_home = (namespace, project) == (self.trigger.namespace, self.turn.project)
        return at_home and (right.verb in ("get", "list") or self.grant.manages)

    def covers(self, trigger: Trigger) -> bool:
        try:
            checked = check(trigger.spec, self.world.project_of(trigger), datetime.now(UTC))
        except NotReady:
            return False
        # The curator has no tools, and yet it writes the files that every later run reads.
        return not checked.curator and covers(self.grant, checked.grant)


def identity(caller: Caller) -> str:
    """What its triggers are noted as made by. All runs of one trigger are the same author."""
    return BY_A_RUN + caller.trigger.name if isinstance(caller, RunCaller) else caller.name


async def calling_run(controller: Controller, token: str) -> RunCaller:
    """Raises Unauthenticated, also once the run has ended, though its pod's token may still be good."""
    world, run = controller.world, await controller.intake.identify(token)
    if world.jobs.get((run.namespace, run.job)) is None:
        await world.jobs.refresh(run.namespace, run.job)
    job, trigger = world.jobs.get((run.namespace, run.job)), world.trigger_with(run.namespace, run.trigger_uid)
    if job is None or job.turn is None or trigger is None or job.trigger_uid != run.trigger_uid:
        raise Unauthenticated("the token is not that of a run")
    pod = world.pod_of(run.namespace, run.trigger_uid, run.job)
    if job.held or job.stopped or job.ending or run_ending(job, pod, datetime.now(UTC)):
        raise Unauthenticated("the run is not going")
    active = active_run(run.namespace, job)
    return RunCaller(trigger.owner, job.name, active.session_id, job.turn, (active.depth or 0) + 1, world)
