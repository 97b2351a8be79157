"""The triggers among a command's inputs, each checked against its Project or a stand-in for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from belfry.cli.objects import Bundle, Objects, located
from belfry.core.checks import Checked, check
from belfry.core.controls import Controls
from belfry.core.problems import NotReady, Problem, Stalled
from belfry.core.resources import Project
from belfry.core.tools import OWN_SERVER, mcp_server_of
from belfry.formats.entries import Entry, Finding
from belfry.model.project import ProjectSpec
from belfry.model.trigger import TriggerSpec


@dataclass(frozen=True, slots=True)
class Candidate:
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


def candidates(objects: Objects) -> Iterator[Candidate]:
    for trigger in objects.triggers:
        place, metadata = trigger.place, trigger.metadata
        controls, locate = Controls.read(metadata.annotations), partial(located, place)
        yield Candidate(metadata.name, metadata.namespace, trigger.spec, controls, place.finding(""), locate)
    for bundle in objects.bundles:
        for entry in objects.read(bundle).entries:
            if entry.spec:
                locate = partial(_at_entry, bundle, entry)
                where = locate(Problem("", ""))
                yield Candidate(entry.object_name, bundle.namespace, entry.spec, Controls(), where, locate)


def _at_entry(bundle: Bundle, entry: Entry, problem: Problem) -> Finding:
    return bundle.locate(Finding(entry.file, entry.line, entry.name, str(problem)))


def check_candidate(candidate: Candidate, objects: Objects, now: datetime) -> Checked | None:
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


def _stand_in(candidate: Candidate, objects: Objects) -> Project:
    """The defaults, with whatever only a Project can give. The real one is often in another repository."""
    when, claim = candidate.spec.trigger, {"claimName": "assumed"}
    servers = filter(None, map(mcp_server_of, candidate.spec.run.tools))
    assumed = {
        "webhookSecrets": when.secret_name and [when.secret_name],
        "inboxes": when.inbox and {when.inbox: {"persistentVolumeClaim": "assumed", "dir": "/assumed"}},
        "workspace": when.event_name == "afterTurn" and {"persistentVolumeClaim": claim},
        "mcpServers": {name: {"command": "assumed"} for name in servers if name not in ("playwright", OWN_SERVER)},
    }
    assumed = {field: value for field, value in assumed.items() if value}
    if assumed:
        cause = f"it needs a Project with {' and '.join(assumed)} to match, and none is among the inputs"
        objects.notes.append(candidate.locate(Problem("spec.project", cause)))
    return Project("", ProjectSpec.model_validate(assumed))
