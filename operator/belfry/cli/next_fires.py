"""`belfry next`: when a cron expression would fire, by the operator's own arithmetic and without a cluster."""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from belfry.cli.refusals import refusing_bad_input
from belfry.core.quoting import quoted
from belfry.core.zones import instants_showing, jump_over, zone_named

MOST_FIRES = 10_000


# The options are taken as text and checked here, because Typer's own refusals run to several lines.
def show_next_fires(
    context: typer.Context,
    expression: Annotated[
        str, typer.Argument(metavar="CRON", help='Five fields in quotes, such as "0 9 * * mon-fri", or a macro.')
    ],
    time_zone: Annotated[
        str, typer.Option("--time-zone", "-z", metavar="ZONE", help="An IANA time zone, such as Europe/Berlin.")
    ] = "UTC",
    after: Annotated[
        str,
        typer.Option(metavar="TIME", help="Such as 2027-03-01T09:00:00Z. Without an offset it is local to the zone."),
    ] = "now",
    count: Annotated[
        str, typer.Option("--count", "-n", metavar="N", help=f"How many fires to show, from 1 to {MOST_FIRES}.")
    ] = "5",
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FORMAT", help="table, or json for a list of UTC instants.")
    ] = "table",
) -> None:
    """Show when a cron expression fires next."""
    from belfry.core.cron import next_fire, parse_cron

    with refusing_bad_input():
        if context.args:
            raise ValueError('the expression must be one argument; put it in quotes, as in "0 9 * * *"')
        if output not in ("table", "json"):
            raise ValueError(f'unknown --output {quoted(output)}; use "table" or "json"')
        cron, zone = parse_cron(expression), zone_named(time_zone)
        fires = [next_fire(cron, zone, parse_after(after, zone))]
        for _ in range(parse_count(count) - 1):
            fires.append(next_fire(cron, zone, fires[-1]))
    for warning in cron.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(json.dumps([_in_utc(fire) for fire in fires]) if output == "json" else _table(fires, zone))


def parse_count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text) or not 1 <= int(text) <= MOST_FIRES:
        raise ValueError(f"--count {quoted(text)} is not a whole number from 1 to {MOST_FIRES}")
    return int(text)


def parse_after(text: str, zone: ZoneInfo) -> datetime:
    if text == "now":
        return datetime.now(UTC)
    try:
        written = datetime.fromisoformat(text.strip().upper())
        return written if written.tzinfo else _local_instant(written, zone)
    except ValueError:
        raise ValueError(
            f"--after {quoted(text)} is not a time; write it like 2027-03-01T09:00 or 2027-03-01T08:00:00Z"
        ) from None
    except OverflowError:
        raise ValueError(f"--after {quoted(text)} is outside the years 1 to 9999 in UTC") from None


def _local_instant(wall: datetime, zone: ZoneInfo) -> datetime:
    """A repeated time is its first pass, and a skipped one is just before the jump, so that no fire is hidden."""
    instants = instants_showing(wall, zone)
    return instants[0] if instants else jump_over(wall, zone) - timedelta(seconds=1)


def _table(fires: list[datetime], zone: ZoneInfo) -> str:
    rows = [(zone.key, "UTC")] + [(in_zone(fire, zone), _in_utc(fire)) for fire in fires]
    width = max(len(local) for local, _ in rows)
    return "\n".join(f"{local:{width}}   {utc}" for local, utc in rows)


def in_zone(fire: datetime, zone: ZoneInfo, *, seconds: bool = False) -> str:
    local = fire.astimezone(zone)
    return f"{local:%a} {local.date()} {local:%H:%M{':%S' * seconds} %Z}"


def _in_utc(fire: datetime) -> str:
    return fire.isoformat().replace("+00:00", "Z")
