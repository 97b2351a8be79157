"""Why a command cannot go on, and how it says so."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from belfry.cli.terminal import one_line, tell


class Failure(Exception):
    """Its message is one line, with the cause and the mend."""


@contextmanager
def ending_on_failure() -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        tell(f"Error: {one_line(str(failure))}")
        raise typer.Exit(1) from None
