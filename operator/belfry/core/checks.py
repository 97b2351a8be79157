"""From a written spec to one that can be armed, or to all that is wrong with it."""

from dataclasses import dataclass
from datetime import timedelta

from pydantic_core import to_json

from belfry.core.cron import parse_cron
from belfry.core.durations import format_duration, parse_duration
from belfry.core.grants import Grant, effective_grant, tool_problems
from belfry.core.problems import NotReady, Problem, Stalled, listed, noting
from belfry.core.resources import Project
from belfry.core.schedules import CronSchedule, IntervalSchedule, Schedule
from belfry.core.zones import zone_named
from belfry.model.project import ProjectSpec
from belfry.model.run import Turn
from belfry.model.trigger import TriggerSpec, When

# The prompt travels in an annotation, and those of one object hold 256 KiB together.
MAX_PROMPT_BYTES = 128 * 1024
MAX_TIMEOUT = timedelta(days=7)


@dataclass(frozen=True, slots=True)
class Checked:
    """A spec together with its Project, in which nothing is wrong."""

    spec: TriggerSpec
    project: ProjectSpec
    schedule: Schedule
    catch_up_window: timedelta
    grant: Grant

    @property
    def notes(self) -> tuple[str, ...]:
        warnings = self.schedule.cron.warnings if isinstance(self.schedule, CronSchedule) else ()
        return *self.grant.notes, *(f"spec.trigger.cron: {warning}." for warning in warnings)

    def turn(self) -> Turn:
        run = self.spec.run
        return Turn(
            prompt=run.prompt,
            tools=list(self.grant.tools),
            model=run.model.strip() or self.project.keeper.model.strip(),
            permission_mode=self.grant.permission_mode,
            max_turns=run.max_turns,
            timeout_seconds=int(parse_duration(run.timeout).total_seconds()),
        )


def check(spec: TriggerSpec | list[Problem], project: Project | None) -> Checked:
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
    window = parse_duration(spec.trigger.catch_up_window)
    return Checked(spec, project.spec, _schedule(spec.trigger), window, effective_grant(spec, project.spec))


def spec_problems(spec: TriggerSpec) -> list[Problem]:
    when, run = spec.trigger, spec.run
    problems: list[Problem] = []
    for path, parse, written in (
        ("spec.trigger.cron", parse_cron, when.cron),
        ("spec.trigger.interval", parse_duration, when.interval),
        ("spec.trigger.timeZone", zone_named, when.time_zone),
        ("spec.trigger.catchUpWindow", parse_duration, when.catch_up_window),
        ("spec.run.prompt", check_prompt, run.prompt),
        ("spec.run.timeout", _check_timeout, run.timeout),
    ):
        if written is not None:
            with noting(problems, path):
                parse(written)
    return problems + tool_problems(run.tools, "spec.run.tools")


def project_problems(project: ProjectSpec) -> list[Problem]:
    return tool_problems(project.keeper.tools or [], "spec.keeper.tools")


def check_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise ValueError("is empty; say what the agent should do")
    if (size := len(to_json(prompt)) - 2) > MAX_PROMPT_BYTES:
        raise ValueError(f"takes {size:,} bytes as JSON, and the limit is {MAX_PROMPT_BYTES:,}; shorten it")


def _check_timeout(written: str) -> None:
    if parse_duration(written) > MAX_TIMEOUT:
        raise ValueError(f'"{written}" is too long; the limit is {format_duration(MAX_TIMEOUT)}')


def _invalid(project: Project, problems: list[Problem]) -> NotReady:
    return NotReady("ProjectInvalid", f'Project "{project.name}": {listed(problems)}')


def _schedule(when: When) -> Schedule:
    if when.cron is not None:
        return CronSchedule(when.cron.strip(), parse_cron(when.cron), zone_named(when.time_zone or "UTC"))
    return IntervalSchedule(parse_duration(when.interval or ""))
