"""How a command turns down bad input: one line on stderr, and the exit status of a usage error."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    """Ends the command on a ValueError, whose message is expected to give the value and the mend."""
    try:
        yield
    except ValueError as fault:
        typer.echo(f"Error: {fault}", err=True)
        raise typer.Exit(2) from None
