"""The list of commands. Each imports what it needs only when it runs, so that `belfry --help` starts at once."""

from typing import Annotated

import typer

from belfry import __version__
from belfry.cli.next_fires import show_next_fires

# Plain help and tracebacks, since Rich is slow to import.
app = typer.Typer(name="belfry", no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"belfry {__version__}")
        raise typer.Exit


@app.callback()
def belfry(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Run AI-agent turns on Kubernetes, each with exactly the tools its trigger grants."""


# Extra arguments get through so that the command can explain an expression that lacks its quotes.
app.command("next", context_settings={"allow_extra_args": True})(show_next_fires)


@app.command("operator", short_help="Run the operator against the current kubeconfig, or the cluster it is in.")
def run_operator() -> None:
    """Run the operator against the current kubeconfig, or the cluster it is in."""
    from belfry.cli.operate import operate

    operate()
