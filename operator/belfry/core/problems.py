"""Why a trigger cannot be armed, typed by what mends it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pydantic import ValidationError

MOST_PROBLEMS_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Problem:
    path: str
    cause: str

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class NotReady(Exception):
    """Something that the trigger needs is missing. The trigger heals by itself once it is there."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Stalled(NotReady):
    """Only an edit can mend the trigger."""

    def __init__(self, problems: list[Problem], reason: str = "InvalidSpec") -> None:
        super().__init__(reason, listed(problems))
        self.problems = problems


def listed(problems: list[Problem]) -> str:
    more = len(problems) - MOST_PROBLEMS_SHOWN
    return "; ".join(map(str, problems[:MOST_PROBLEMS_SHOWN])) + (f"; and {more} more" if more > 0 else "")


@contextmanager
def noting(problems: list[Problem], path: str) -> Iterator[None]:
    """Notes a ValueError as a problem at `path`, so that one pass finds all that is wrong."""
    try:
        yield
    except ValueError as error:
        problems.append(Problem(path, str(error)))


def unparsed(*fields: tuple[str, Callable[[str], object], str | None]) -> list[Problem]:
    """Each field is a path, a parser that raises ValueError, and what was written, if anything."""
    problems: list[Problem] = []
    for path, parse, written in fields:
        if written is not None:
            with noting(problems, path):
                parse(written)
    return problems


def shape_problems(error: ValidationError, root: str) -> list[Problem]:
    return [
        Problem(
            root + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in detail["loc"]),
            detail["msg"].removeprefix("Value error, "),
        )
        for detail in error.errors()
    ]
