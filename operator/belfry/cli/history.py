"""`belfry runs`, `archive`, `events` and `ack`."""

from datetime import datetime

from belfry.cli.documents import show_document
from belfry.cli.failures import Failure
from belfry.cli.habits import Format
from belfry.cli.references import chat_named
from belfry.cli.rest import PAGE_SIZE, Rest
from belfry.cli.terminal import from_now, one_line, show, table, tell
from belfry.model.base import Json

SUMMARY_CHARACTERS = 60


async def list_runs(rest: Rest, trigger: str | None, limit: int, output: Format | None) -> None:
    found: dict[tuple[str, str], Json] = {}
    for project in await rest.projects():
        queued = (await rest.get(project, "runs", "queued", trigger=trigger))["runs"]
        recorded = [run async for run in rest.items(project, "runs", limit, trigger=trigger)]
        found |= {(run["namespace"], run["id"]): run for run in (*queued, *recorded)}
    runs = sorted(found.values(), key=lambda run: datetime.fromisoformat(run["dueTime"]), reverse=True)[:limit]
    headings = ["NAMESPACE", "RUN", "TRIGGER", "CAUSE", "DUE", "OUTCOME", "COST", "SUMMARY"]
    _show_list(rest, output, "runs", runs, [headings, *map(_run_row, runs)])


async def list_events(rest: Rest, limit: int, output: Format | None) -> None:
    events = [event for each in await rest.projects() async for event in rest.items(each, "events", limit)]
    events = sorted(events, key=lambda event: event["id"])[:limit]
    headings = ["NAMESPACE", "ID", "KIND", "TIME", "RUN", "SUMMARY"]
    _show_list(rest, output, "events", events, [headings, *map(_event_row, events)])


async def acknowledge(rest: Rest, ids: list[int] | None, output: Format | None) -> None:
    """Without ids, all that are pending."""
    count, named = 0, []
    for project in await rest.projects():
        wanted = ids or [event["id"] async for event in rest.items(project, "events")]
        named += wanted
        for start in range(0, len(wanted), PAGE_SIZE):
            some = {"ids": wanted[start : start + PAGE_SIZE]}
            count += (await rest.post(project, "events", "ack", body=some))["acknowledged"]
    if output:
        show_document(output, {"acknowledged": count}, dict.fromkeys(named))
    else:
        show(f"{count} event{'s' * (count != 1)} acknowledged")
    if ids and count < len(set(ids)):
        raise Failure(f"{len(set(ids)) - count} of the ids named no pending event; see `belfry events`")


async def archive(rest: Rest, name: str, output: Format | None, *, archived: bool) -> None:
    project, chat = await chat_named(rest, name)
    await rest.post(project, "chats", chat, "archive", body={"archived": archived})
    if output:
        show_document(output, {"sessionId": chat, "archived": archived}, [chat])
    else:
        show(f"{chat} {'archived' if archived else 'taken out of the archive'}")


def _show_list(rest: Rest, output: Format | None, plural: str, items: list[Json], lines: list[list[str]]) -> None:
    if output:
        show_document(output, {plural: items}, (item["id"] for item in items))
    elif items:
        headings, *rows = (line if rest.everywhere else line[1:] for line in lines)
        show(table(headings, rows))
    else:
        tell(f"No {plural} in {'any namespace' if rest.everywhere else f'the namespace {rest.connection.namespace}'}.")


def _run_row(run: Json) -> list[str]:
    outcome = run["outcome"] if run["state"] == "ended" else run["state"].capitalize()
    cost = "" if run.get("costUsd") is None else f"${run['costUsd']:.4f}"
    due = from_now(datetime.fromisoformat(run["dueTime"]))
    return [run["namespace"], run["id"], run["trigger"], run["cause"], due, outcome, cost, _summary(run)]


def _event_row(event: Json) -> list[str]:
    run, time = event["run"], from_now(datetime.fromisoformat(event["time"]))
    return [run["namespace"], str(event["id"]), event["kind"], time, run["id"], _summary(run)]


def _summary(run: Json) -> str:
    return one_line(run.get("summary") or run.get("waitingFor") or "", SUMMARY_CHARACTERS)
