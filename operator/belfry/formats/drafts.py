"""What the reader of each format yields: entries in Belfry's terms, not yet judged, that know where they came from."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from belfry.formats.entries import Finding
from belfry.formats.shapes import S, fit, wrong_type
from belfry.formats.trees import Place, Steps
from belfry.model.base import Json
from belfry.model.project import Inbox


@dataclass(frozen=True, slots=True)
class Setting:
    """All that an entry's meaning depends on, outside its own file."""

    slug: str
    config_map: str | None
    files: Mapping[str, str | bytes]
    inboxes: Mapping[str, Inbox]


@dataclass(slots=True)
class Draft:
    name: str
    place: Place
    spec: Json = field(default_factory=dict)
    origins: dict[Steps, Place] = field(default_factory=dict)
    """Where the parts of the spec were written that have another path in the file."""
    faults: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)

    def read_as(self, model: type[S]) -> S | None:
        """The entry as its format's own record. Where it is none, the draft has the faults."""
        record = fit(model, self.place.value)
        if not isinstance(record, list):
            return record
        self.faults += [self.place.at(*steps).finding(cause) for steps, cause in record]
        return None

    def take(self, path: str, origin: Place, value: Any = None) -> None:
        """Sets a field such as run.prompt to `value`, or else to what `origin` holds, if anything."""
        *parents, key = steps = tuple(path.split("."))
        self.origins[steps] = origin
        if (value := origin.value if value is None else value) is not None:
            (self.spec.setdefault(parents[0], {}) if parents else self.spec)[key] = value

    def origin(self, steps: Steps) -> Place:
        for length in range(len(steps), 0, -1):
            if steps[:length] in self.origins:
                return self.origins[steps[:length]].at(*steps[length:])
        return self.place.at(*steps)


@dataclass(frozen=True, slots=True)
class Note:
    finding: Finding


@dataclass(frozen=True, slots=True)
class Gap:
    """A part of a file whose entries cannot be told, so that an entry's absence proves nothing."""

    finding: Finding


Found = Draft | Note | Gap
Reader = Callable[[Place, Setting], Iterator[Found]]


def named_drafts(block: Place) -> Iterator[Draft]:
    """A blank draft for each key of a map. A repeated key has one too, so that it is told who has the name."""
    for name in block.value:
        yield Draft(name, block.at(name))
    for name, again in block.repeats():
        yield Draft(name, again)


def no_block(block: Place, expected: str) -> Gap:
    return Gap(block.finding(f"{wrong_type(block.value, expected)}; to have no entries, write {block.path}: {{}}"))
