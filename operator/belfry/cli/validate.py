"""`belfry validate`: the operator's checks, on files and without a cluster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import typer

from belfry.cli.inputs import gather
from belfry.cli.next_fires import parse_after, parse_count
from belfry.cli.objects import Bundle, Objects, located, objects_of
from belfry.cli.outlooks import outlook
from belfry.cli.refusals import refusing_bad_input
from belfry.cli.reports import report
from belfry.core.checks import Checked, check
from belfry.core.controls import Controls
from belfry.core.problems import NotReady, Problem, Stalled
from belfry.core.resources import Project
from belfry.core.tools import mcp_server_of
from belfry.core.zones import zone_named
from belfry.formats.entries import Entry, Finding
from belfry.model.project import ProjectSpec
from belfry.model.trigger import TriggerSpec


@dataclass(frozen=True, slots=True)
class _Candidate:
    """A Trigger, whether it was written as one or comes from an entry."""

    name: str
    namespace: str | None
    spec: TriggerSpec
    controls: Controls
    where: Finding
    locate: Callable[[Problem], Finding]

    @property
    def position(self) -> str:
        return f"{self.where.file}:{self.where.line}" if self.where.line else self.where.file


def validate(paths: list[str], *, slug: str, namespace: str, after: str, count: str) -> None:
    with refusing_bad_input():
        now, fires = parse_after(after, zone_named("UTC")).astimezone(UTC).replace(microsecond=0), parse_count(count)
    objects = objects_of(gather(paths), slug)
    holders: dict[tuple[str | None, str], _Candidate] = {}
    valid = 0
    for candidate in _candidates(objects):
        holder = holders.setdefault((candidate.namespace, candidate.name), candidate)
        if _keeps_its_name(candidate, holder, objects) and (checked := _checked(candidate, objects, now)):
            delay = checked.delay(candidate.namespace or namespace, candidate.name)
            with refusing_bad_input():
                lines = outlook(checked, candidate.controls, delay, now, fires)
            typer.echo("\n  ".join([f"{candidate.name} ({candidate.position})", *lines]))
            valid += 1
    projects = sum(map(len, objects.projects.values()))
    counts = ((valid, "valid trigger"), (projects, "Project"), (len(set(objects.faults)), "fault"))
    typer.echo(", ".join(f"{number} {noun}{'s' * (number != 1)}" for number, noun in counts))
    report(objects.faults, objects.notes)


def _candidates(objects: Objects) -> Iterator[_Candidate]:
    for trigger in objects.triggers:
        place, metadata = trigger.place, trigger.metadata
        controls, locate = Controls.read(metadata.annotations), partial(located, place)
        yield _Candidate(metadata.name, metadata.namespace, trigger.spec, controls, place.finding(""), locate)
    for bundle in objects.bundles:
        for entry in objects.read(bundle).entries:
            if entry.spec:
                locate = partial(_at_entry, bundle, entry)
                where = locate(Problem("", ""))
                yield _Candidate(entry.object_name, bundle.namespace, entry.spec, Controls(), where, locate)


def _at_entry(bundle: Bundle, entry: Entry, problem: Problem) -> Finding:
    return bundle.locate(Finding(entry.file, entry.line, entry.name, str(problem)))


def _keeps_its_name(candidate: _Candidate, holder: _Candidate, objects: Objects) -> bool:
    if holder is candidate:
        return True
    where = candidate.where
    clash = Finding(where.file, where.line, candidate.name, f"the name is also claimed at {holder.position}")
    # Two files that name no namespace may be meant for different ones.
    certain = candidate.namespace is not None or holder.where.file == where.file
    (objects.faults if certain else objects.notes).append(clash)
    return not certain


def _checked(candidate: _Candidate, objects: Objects, now: datetime) -> Checked | None:
    project = objects.project(candidate.spec.project, candidate.namespace)
    if project is None and objects.projects:
        cause = f'the Project "{candidate.spec.project}" is not among the inputs, so the defaults stand in for it'
        objects.notes.append(candidate.locate(Problem("spec.project", cause)))
    problems, checked = list(candidate.controls.problems), None
    try:
        checked = check(candidate.spec, project or _stand_in(candidate, objects), now)
    except Stalled as stalled:
        problems += stalled.problems
    except NotReady as not_ready:
        problems.append(Problem("spec.project", str(not_ready)))
    objects.faults += map(candidate.locate, problems)
    return None if problems else checked


def _stand_in(candidate: _Candidate, objects: Objects) -> Project:
    """The defaults, with whatever only a Project can give. The real one is often in another repository."""
    when, claim = candidate.spec.trigger, {"claimName": "assumed"}
    servers = filter(None, map(mcp_server_of, candidate.spec.run.tools))
    assumed = {
        "webhookSecrets": when.secret_name and [when.secret_name],
        "inboxes": when.inbox and {when.inbox: {"persistentVolumeClaim": "assumed", "dir": "/assumed"}},
        "workspace": when.event_name == "afterTurn" and {"persistentVolumeClaim": claim},
        "mcpServers": {name: {"command": "assumed"} for name in servers if name != "playwright"},
    }
    assumed = {field: value for field, value in assumed.items() if value}
    if assumed:
        cause = f"it needs a Project with {' and '.join(assumed)} to match, and none is among the inputs"
        objects.notes.append(candidate.locate(Problem("spec.project", cause)))
    return Project("", ProjectSpec.model_validate(assumed))
