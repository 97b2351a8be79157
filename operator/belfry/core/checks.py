"""From a written spec to one that can be armed, or to all that is wrong with it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from pydantic.alias_generators import to_camel

from belfry.core.cron import parse_cron
from belfry.core.cron_job_limits import cron_job_problems
from belfry.core.durations import format_duration, parse_duration
from belfry.core.event_checks import event_problems, unmet_by_project
from belfry.core.grants import Grant, effective_grant, narrowed, tool_problems
from belfry.core.instants import parse_instant
from belfry.core.jobs import Owner, digest, job_template
from belfry.core.pods import Install, pod_template
from belfry.core.problems import NotReady, Problem, Stalled, listed, unparsed
from belfry.core.project_checks import project_problems
from belfry.core.prompts import check_prompt, check_prompt_file, prompt_file
from belfry.core.resources import Project
from belfry.core.schedules import CronSchedule, IntervalSchedule, OneOff, Schedule
from belfry.core.sessions import resumed_session_id
from belfry.core.zones import zone_named
from belfry.model.base import Json
from belfry.model.inbound import MESSAGES, Queued
from belfry.model.project import ProjectSpec
from belfry.model.run import Turn
from belfry.model.trigger import Policy, TriggerSpec, When

CURATOR_MODEL = "haiku"
MAX_WARM_UP = timedelta(minutes=15)
MAX_TIMEOUT = timedelta(days=7)
# With catchUp: none, a slot that is later than this was missed, though the operator never stopped.
ON_TIME = timedelta(minutes=1)
FIELDS_OF_TYPE = {
    "schedule": ("cron", "interval", "run_at", "time_zone", "jitter", "catch_up", "backend"),
    "event": ("event", "on", "true", "of"),
    "webhook": ("path", "secret_name", "signature", "filter", "merge_key", "merge_window"),
    "channel": ("inbox",),
}


@dataclass(frozen=True, slots=True)
class Checked:
    """A spec together with its Project, in which nothing is wrong."""

    spec: TriggerSpec
    project: ProjectSpec
    schedule: Schedule | None
    catch_up_window: timedelta
    grant: Grant

    @property
    def label(self) -> str:
        when = self.spec.trigger
        of = f" of {when.of}" if when.of else ""
        return self.schedule.label if self.schedule else f"{when.type} {when.event_name or when.path or when.inbox}{of}"

    @property
    def curator(self) -> bool:
        return self.spec.trigger.event_name == "afterTurn"

    @property
    def fingerprint(self) -> str:
        return self.schedule.fingerprint if self.schedule else digest(self.label, 12)

    @property
    def notes(self) -> tuple[str, ...]:
        warnings = self.schedule.cron.warnings if isinstance(self.schedule, CronSchedule) else ()
        whole_budget = self.max_cost_usd == self.project.limits.daily_budget_usd
        money = ["A run reserves the whole daily budget, so one can start a day; lower run.maxCostUsd."] * whole_budget
        return *self.grant.notes, *(f"spec.trigger.cron: {warning}." for warning in warnings), *money

    @property
    def policy(self) -> Policy:
        spec = self.spec
        policy = spec.concurrency.policy or ("skip" if self.schedule else "queue")
        one_at_a_time = spec.concurrency.group or spec.trigger.once or spec.run.session == "resume" or self.curator
        return "queue" if policy == "allow" and one_at_a_time else policy

    @property
    def latest_unwatched_start(self) -> timedelta:
        """How late a slot may start that no one was holding back."""
        return self.catch_up_window if self.spec.trigger.catch_up == "latest" else min(ON_TIME, self.catch_up_window)

    def delay(self, namespace: str, name: str) -> timedelta:
        """The jitter's offset. It does not depend on the UID, so it survives a Trigger that is created anew."""
        if self.spec.trigger.jitter is None:
            return timedelta()
        seconds = int(parse_duration(self.spec.trigger.jitter).total_seconds())
        return timedelta(seconds=int(digest(f"{namespace}/{name}", 12), 16) % seconds)

    @property
    def max_cost_usd(self) -> float:
        """No more than the whole budget, or a small budget would let no run start under the default cap."""
        budget = self.project.limits.daily_budget_usd
        return min(self.spec.run.max_cost_usd, budget) if budget else self.spec.run.max_cost_usd

    def max_cost_for(self, queued: Queued | None) -> float:
        ceiling = queued.ceiling if queued else None
        return min(self.max_cost_usd, ceiling.max_cost_usd) if ceiling and ceiling.max_cost_usd else self.max_cost_usd

    def grant_for(self, queued: Queued | None) -> Grant:
        return narrowed(self.grant, Grant.held_by(queued.ceiling)) if queued and queued.ceiling else self.grant

    def turn(self, owner: Owner, queued: Queued | None = None) -> Turn:
        run, grant = self.spec.run, self.grant_for(queued)
        model = (queued and queued.model) or run.model.strip()
        own_prompt = not (queued and queued.cause in MESSAGES)
        curator = self.curator and own_prompt
        resumes = run.session == "resume" and not self.curator
        session = resumed_session_id(owner.namespace, self.spec.project, owner.name) if resumes else None
        return Turn(
            prompt=(run.prompt or "") if own_prompt else "",
            prompt_file=prompt_file(run) if own_prompt else None,
            tools=list(grant.tools),
            model=model or (CURATOR_MODEL if self.curator else "") or self.project.keeper.model.strip(),
            permission_mode=grant.permission_mode,
            max_turns=run.max_turns,
            timeout_seconds=int(parse_duration(run.timeout).total_seconds()),
            idle_timeout_seconds=int(parse_duration(run.idle_timeout).total_seconds()),
            max_cost_usd=self.max_cost_for(queued),
            session_id=queued.session_id if queued and not own_prompt else session,
            inbound=queued is not None,
            curator=curator,
            mcp_servers=grant.mcp_servers,
            project=self.spec.project,
            keeper=grant.keeper,
            spawn_depth=grant.spawn_depth,
            secret_variables=[v.name for v in self.project.pod.env if v.value_from and v.value_from.secret_key_ref],
        )

    def job_template(
        self, owner: Owner, install: Install, queued: Queued | None = None, held_until: datetime | None = None
    ) -> Json:
        run, turn = self.spec.run, self.turn(owner, queued)
        longest = parse_duration(run.timeout) + install.start_timeout
        if held_until and run.warm_up:
            turn, longest = turn.model_copy(update={"held_until": held_until}), longest + parse_duration(run.warm_up)
        return job_template(owner, pod_template(self.project, run, turn, install, keeper=turn.keeper), longest)


def check(spec: TriggerSpec | list[Problem], project: Project | None, now: datetime) -> Checked:
    """Raises Stalled for the trigger's own faults, and NotReady for those of its Project."""
    if isinstance(spec, list):
        raise Stalled(spec)
    if problems := spec_problems(spec):
        raise Stalled(problems)
    if project is None:
        raise NotReady("ProjectMissing", f'spec.project: this namespace has no Project "{spec.project}"; create it')
    if isinstance(project.spec, list):
        raise _invalid(project, project.spec)
    if problems := project_problems(project.spec):
        raise _invalid(project, problems)
    when = spec.trigger
    schedule = schedule_of(when, project.spec)
    if when.backend == "cronJob" and (problems := cron_job_problems(spec, schedule, now.year)):
        raise Stalled(problems, "UnfitForCronJob")
    if (when.cron or when.interval) and not project.spec.limits.allow_cron:
        cause = "the Project has limits.allowCron: false, which leaves only runAt"
        raise Stalled([Problem(f"spec.trigger.{'cron' if when.cron else 'interval'}", cause)], "ExceedsProject")
    unmet_by_project(spec, project.spec)
    window = parse_duration(when.catch_up_window)
    return Checked(spec, project.spec, schedule, window, effective_grant(spec, project.spec))


def catch_up_window(spec: TriggerSpec | list[Problem]) -> timedelta:
    """Also of a spec that is wrong, since what waits for it to be mended has to expire."""
    with suppress(ValueError):
        if isinstance(spec, TriggerSpec):
            return parse_duration(spec.trigger.catch_up_window)
    return parse_duration(When.model_fields["catch_up_window"].default)


def spec_problems(spec: TriggerSpec) -> list[Problem]:
    """What is wrong with a spec, whatever its Project."""
    when, run = spec.trigger, spec.run
    problems = unparsed(
        ("spec.trigger.cron", parse_cron, when.cron),
        ("spec.trigger.interval", parse_duration, when.interval),
        ("spec.trigger.runAt", partial(parse_instant, zone=zone_named("UTC")), when.run_at),
        ("spec.trigger.timeZone", zone_named, when.time_zone),
        ("spec.trigger.jitter", parse_duration, when.jitter),
        ("spec.trigger.catchUpWindow", parse_duration, when.catch_up_window),
        (
            "spec.run.prompt",
            check_prompt,
            None if when.event_name == "afterTurn" and not (run.prompt or "").strip() else run.prompt,
        ),
        ("spec.run.promptFile", partial(check_prompt_file, in_config_map=bool(run.prompts_from)), run.prompt_file),
        ("spec.run.timeout", _check_timeout, run.timeout),
        ("spec.run.warmUp", partial(_check_warm_up, when), run.warm_up),
        ("spec.run.idleTimeout", _check_timeout, run.idle_timeout),
    )
    if run.prompts_from and run.prompt_file is None:
        problems.append(Problem("spec.run.promptsFrom", "has no effect without promptFile"))
    return problems + event_problems(when) + _fields_of_other_types(when) + tool_problems(run.tools, "spec.run.tools")


def _fields_of_other_types(when: When) -> list[Problem]:
    return [
        Problem(f"spec.trigger.{to_camel(field)}", f"belongs to type {kind}, and this is of type {when.type}")
        for kind, fields in FIELDS_OF_TYPE.items()
        for field in fields
        if kind != when.type
        and field in when.model_fields_set
        and getattr(when, field) != When.model_fields[field].default
    ]


def _check_timeout(written: str) -> None:
    if parse_duration(written) > MAX_TIMEOUT:
        raise ValueError(f'"{written}" is too long; the limit is {format_duration(MAX_TIMEOUT)}')


def _check_warm_up(when: When, written: str) -> None:
    if parse_duration(written) > MAX_WARM_UP:
        raise ValueError(f'"{written}" is too long; the limit is {format_duration(MAX_WARM_UP)}')
    if when.type != "schedule" or when.backend != "timer":
        raise ValueError("only a schedule with backend: timer can start ahead of its time")


def _invalid(project: Project, problems: list[Problem]) -> NotReady:
    return NotReady("ProjectInvalid", f'Project "{project.name}": {listed(problems)}')


def schedule_of(when: When, project: ProjectSpec) -> Schedule | None:
    zone = zone_named(when.time_zone or project.time_zone)
    if when.cron is not None:
        return CronSchedule(when.cron.strip(), parse_cron(when.cron), zone)
    if when.interval is not None:
        return IntervalSchedule(parse_duration(when.interval))
    return None if when.run_at is None else OneOff(parse_instant(when.run_at, zone))
