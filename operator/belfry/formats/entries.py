"""What reading a set of files comes to."""

from dataclasses import dataclass, field

from belfry.model.trigger import TriggerSpec


@dataclass(frozen=True, slots=True)
class Finding:
    """Something in a file that its author has to hear of."""

    file: str
    line: int | None
    path: str
    """In the file's own terms, such as triggers.nightly.trigger.cron. Empty if it is about the whole file."""
    cause: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(filter(None, (place, self.path, self.cause)))


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    """As written."""
    object_name: str
    file: str
    line: int | None
    spec: TriggerSpec | None
    """None if the entry is invalid. It still holds its name, so that its Trigger is disarmed and not pruned."""
    faults: tuple[Finding, ...] = ()


@dataclass(slots=True)
class Reading:
    entries: list[Entry] = field(default_factory=list)
    """No two have the same object_name."""
    faults: list[Finding] = field(default_factory=list)
    """All that keeps something from loading, the entries' own faults included."""
    notes: list[Finding] = field(default_factory=list)
    """What loads, but perhaps not as its author thinks."""
    unreadable: set[str] = field(default_factory=set)
    """Files whose entries could not be told, so that what came from them is left alone."""
