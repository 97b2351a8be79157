"""What a spec would come to: its faults, its grant and its next fires."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from belfry.api.page.manifests import manifest_yaml
from belfry.controller.world import World
from belfry.core.checks import check
from belfry.core.problems import NotReady, Problem, Stalled
from belfry.core.resources import IMPLICIT_PROJECT, Project, parse_spec
from belfry.core.schedule_words import in_words
from belfry.core.schedules import NEVER, IntervalSchedule, Schedule
from belfry.core.zones import zone_named
from belfry.formats.object_names import object_name
from belfry.model.base import Json
from belfry.model.project import ProjectSpec
from belfry.model.trigger import TriggerSpec
from belfry.service.access import Scope
from belfry.service.triggers import TriggerView

FIRES_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Preview:
    yaml: str
    problems: list[Problem]
    when: str
    fires: list[datetime]
    tools: tuple[str, ...] | None
    notes: tuple[str, ...]


def project_in(world: World, scope: Scope) -> Project | None:
    return world.projects.get(scope.key) if any(world.projects.within(scope.namespace)) else IMPLICIT_PROJECT


def settings_of(project: Project | None) -> ProjectSpec:
    """The defaults, for one that is missing or cannot be read."""
    return project.spec if project and isinstance(project.spec, ProjectSpec) else ProjectSpec()


def preview(scope: Scope, name: str, written: Json, project: Project | None, now: datetime) -> Preview:
    name = object_name(name or "unnamed")
    problems: list[Problem] = []
    tools, notes = None, tuple[str, ...]()
    try:
        checked = check(parse_spec(TriggerSpec, written), project, now)
        tools, notes = checked.grant.tools, checked.notes
    except Stalled as stalled:
        problems = stalled.problems
    except NotReady as missing:
        notes = (f"It can be saved, but is not ready: {missing}.",)
    when, fires = _timing(scope, name, written, project, now)
    return Preview(manifest_yaml(scope.namespace, name, written), problems, when, fires, tools, notes)


def _timing(
    scope: Scope, name: str, written: Json, project: Project | None, now: datetime
) -> tuple[str, list[datetime]]:
    """Of the schedule alone, so that it shows before the rest of the form is filled in."""
    alone = {"trigger": written["trigger"], "run": {"prompt": "any"}}
    try:
        checked = check(parse_spec(TriggerSpec, alone), project, now)
    except NotReady:
        return "", []
    if not (schedule := checked.schedule):
        return f"on the {checked.label}", []
    delay = checked.delay(scope.namespace, name)
    zone = zone_named(checked.spec.trigger.time_zone or checked.project.time_zone)
    armed = now.replace(microsecond=0) + (delay if isinstance(schedule, IntervalSchedule) else timedelta())
    fires = [fire.astimezone(zone) for fire in islice(_after(armed, schedule, delay), FIRES_SHOWN)]
    return in_words(schedule) + ("" if fires else ", which has passed"), fires


def coming_fires(view: TriggerView, now: datetime) -> Iterator[datetime]:
    """The next one is the operator's word, which knows of snoozes and backing off."""
    if not (view.status.armed and (first := view.next_fire_time)):
        return
    yield first
    try:
        checked = check(view.trigger.spec, view.project, now)
    except NotReady:
        return
    if checked.schedule and not checked.spec.trigger.once:
        yield from _after(max(first, now), checked.schedule, checked.delay(*view.trigger.key))


def _after(fire: datetime, schedule: Schedule, delay: timedelta) -> Iterator[datetime]:
    while (slot := schedule.next_slot(fire - delay)) < NEVER:
        yield (fire := slot + delay)
