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


Slug = Annotated[
    str, typer.Option("--project", metavar="SLUG", help="The Project of bare files, as a ConfigMap's label names it.")
]


@app.command("validate", short_help="Check manifests and Paddock, Pinard and maiden files, without a cluster.")
def validate_files(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")],
    slug: Slug = "default",
    namespace: Annotated[
        str, typer.Option(metavar="NAME", help="The namespace of what names none. Jitter depends on it.")
    ] = "default",
    after: Annotated[str, typer.Option(metavar="TIME", help="Show the fires after this time.")] = "now",
    count: Annotated[str, typer.Option(metavar="N", help="How many fires to show for each schedule.")] = "3",
) -> None:
    """Check manifests and Paddock, Pinard and maiden files as the operator would, and show when each fires."""
    from belfry.cli.validate import validate

    validate(paths, slug=slug, namespace=namespace, after=after, count=count)


@app.command("convert", short_help="Print Paddock, Pinard and maiden files as Triggers.")
def convert_files(
    paths: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="project.yaml, schedules.yaml, *.toml, or folders of them.")
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FORMAT", help="yaml, or json for a Kubernetes List.")
    ] = "yaml",
    slug: Slug = "default",
) -> None:
    """Print Paddock, Pinard and maiden files as Triggers. Bad entries go to standard error, with exit status 1."""
    from belfry.cli.convert import convert

    convert(paths, slug=slug, output=output)


@app.command("operator", short_help="Run the operator against the current kubeconfig, or the cluster it is in.")
def run_operator() -> None:
    """Run the operator against the current kubeconfig, or the cluster it is in."""
    from belfry.cli.operate import operate

    operate()
