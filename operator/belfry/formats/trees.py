"""A parsed file as dicts and lists that remember their lines, and a way to point into it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from belfry.core.quoting import quoted
from belfry.formats.entries import Finding

Steps = tuple[str | int, ...]

_PLAIN_KEY = re.compile(r"[\w./-]{1,80}")


class Table(dict[str, Any]):
    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.repeats: list[tuple[str, int]] = []
        """Keys that were written again, and where. The first value stands."""
        self.literal_blocks: set[str] = set()
        """Keys whose text follows line for line, after a `|`."""


class Items(list[Any]):
    def __init__(self) -> None:
        self.lines: list[int] = []


class Unparsable(Exception):
    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True, slots=True)
class Place:
    file: str
    line: int | None
    value: Any
    path: str = ""

    def at(self, *steps: str | int) -> "Place":
        """A place that is not in the file has no value, and the line of the nearest one that is."""
        line, value, path = self.line, self.value, self.path
        for step in steps:
            if isinstance(step, int):
                path += f"[{step}]"
                there = isinstance(value, list) and step < len(value)
            else:
                path += "." * bool(path) + (step if _PLAIN_KEY.fullmatch(step) else quoted(step))
                there = isinstance(value, dict) and step in value
            if there and hasattr(value, "lines"):
                line = value.lines[step]
            value = value[step] if there else None
        return Place(self.file, line, value, path)

    def finding(self, cause: str) -> Finding:
        return Finding(self.file, self.line, self.path, cause)

    def repeats(self) -> Iterator[tuple[str, "Place"]]:
        for key, line in self.value.repeats if isinstance(self.value, Table) else ():
            yield key, Place(self.file, line, None, self.at(key).path)

    def repeated_keys(self, *, nested: bool = True) -> Iterator[Finding]:
        for key, again in self.repeats():
            yield again.finding(f"is also on line {self.at(key).line}; keep one of the two")
        if nested and isinstance(self.value, dict | list):
            for step, child in self.value.items() if isinstance(self.value, dict) else enumerate(self.value):
                if isinstance(child, dict | list):
                    yield from self.at(step).repeated_keys()


def steps_of(problem_path: str) -> Steps:
    """The steps below `spec` of a path such as spec.run.tools[1]."""
    return tuple(int(index) if index else key for key, index in re.findall(r"\.([^.\[]+)|\[(\d+)]", problem_path))
