"""Outcome events, which are pending until they are acknowledged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, get_args

from pydantic import Field, TypeAdapter
from sqlalchemy import ColumnElement, Connection, Table, and_, delete, select

from belfry.model.base import Json
from belfry.model.history import RunRecord
from belfry.model.sinks import EventKind
from belfry.store.documents import could_be_stored
from belfry.store.pages import LARGEST_PAGE, Page, key_in, page_of, page_size
from belfry.store.tables import events, runs

ProjectKey = tuple[str, str]  # namespace and project

ENDINGS = {
    "Skipped": "skipped",
    "Succeeded": "succeeded",
    "Failed": "failed",
    "Lost": "failed",
    "Cancelled": "cancelled",
}
ID_LIMIT = 1 << 63
CURSOR: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, lt=ID_LIMIT)])


@dataclass(frozen=True, slots=True)
class OutcomeEvent:
    id: int
    kind: EventKind
    time: datetime
    run: RunRecord
    """As it stands now, without its prompt."""


def events_between(before: RunRecord | None, after: RunRecord) -> list[Json]:
    """A record only moves forward, so each event follows from exactly one change of it."""
    times = {}
    if before is None and after.outcome != "Skipped":
        times["spawned"] = after.start_time or after.due_time
    ending = ENDINGS.get(after.outcome)
    if ending and not (before and ENDINGS.get(before.outcome) == ending):
        times[ending] = after.finish_time or after.start_time or after.due_time
    return [
        {"namespace": after.namespace, "project": after.project, "run": after.id, "kind": kind, "time": time}
        for kind, time in times.items()
    ]


def of_project(table: Table, project: ProjectKey) -> ColumnElement[bool]:
    return and_(table.c.namespace == project[0], table.c.project == project[1])


def events_after(connection: Connection, project: ProjectKey, ids: Mapping[str, int], most: int) -> list[OutcomeEvent]:
    """The oldest events of the kinds in `ids`, each past the id given for it."""
    query = (
        select(events.c.id, events.c.kind, events.c.time, runs.c.record)
        .join(runs, and_(runs.c.namespace == events.c.namespace, runs.c.id == events.c.run))
        .where(of_project(events, project))
        .order_by(events.c.id)
        .limit(most)
    )
    rows = [
        row
        for kind, after in ids.items()
        for row in connection.execute(query.where(events.c.kind == kind, events.c.id > after))
    ]
    oldest = sorted(rows, key=lambda row: row.id)[:most]
    return [OutcomeEvent(row.id, row.kind, row.time, RunRecord.model_validate_json(row.record)) for row in oldest]


def pending(connection: Connection, project: ProjectKey, cursor: str | None, limit: int) -> Page[OutcomeEvent]:
    if not could_be_stored(*project):
        return Page([])
    size = page_size(limit)
    after = dict.fromkeys(get_args(EventKind), key_in(cursor, CURSOR) if cursor else 0)
    return page_of(events_after(connection, project, after, size + 1), size, lambda event: event.id)


def acknowledge(connection: Connection, project: ProjectKey, ids: Iterable[int]) -> int:
    possible = [each for each in ids if 0 < each < ID_LIMIT] if could_be_stored(*project) else []
    statement = delete(events).where(of_project(events, project))
    return sum(
        connection.execute(statement.where(events.c.id.in_(possible[start : start + LARGEST_PAGE]))).rowcount
        for start in range(0, len(possible), LARGEST_PAGE)
    )
