"""Questions about runs. Lists leave out prompts, results and transcripts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated

from pydantic import AwareDatetime, Field, TypeAdapter
from sqlalchemy import ColumnElement, Connection, Select, func, select, tuple_

from belfry.model.history import RunRecord, RunResult
from belfry.store.bulk import RunKey
from belfry.store.documents import could_be_stored
from belfry.store.pages import Page, key_in, page_of, page_size
from belfry.store.reports import of_run, result_of
from belfry.store.tables import IS_RUNNING, prompts, runs

Storable = Field(gt=datetime.fromisoformat("0002-01-01T00:00Z"), lt=datetime.fromisoformat("9999-01-01T00:00Z"))
StorableTime = Annotated[AwareDatetime, Storable]
StorableName = Annotated[str, Field(pattern=r"^[^\x00]*$")]
CURSOR = TypeAdapter(tuple[StorableTime, StorableName])


@dataclass(frozen=True, slots=True)
class Spent:
    namespace: str
    project: str
    trigger_uid: str
    day: date
    usd: float


@dataclass(frozen=True, slots=True)
class StoredRun:
    record: RunRecord
    result: RunResult | None
    transcript_complete: bool


def in_project(project: str) -> ColumnElement[bool]:
    """For the runs of a session. As an expression, or SQLite might walk the project's index and not the session's."""
    return runs.c.project.concat("") == project


def running(connection: Connection) -> list[RunRecord]:
    return _records(connection, select(runs.c.record).where(IS_RUNNING))


def spending(connection: Connection, since: date) -> list[Spent]:
    group = runs.c.budget_day, runs.c.namespace, runs.c.project, runs.c.trigger_uid
    query = select(*group, func.sum(runs.c.charged_usd)).where(
        runs.c.budget_day >= since, runs.c.charged_usd.is_not(None)
    )
    rows = connection.execute(query.group_by(*group))
    return [Spent(namespace, project, uid, day, usd) for day, namespace, project, uid, usd in rows]


def daily_costs(
    connection: Connection, project: tuple[str, str], days: Sequence[date]
) -> list[tuple[date, float, int]]:
    """The day, its dollars and its runs. Naming each day lets the index skip other projects, which a range cannot."""
    if not could_be_stored(*project):
        return []
    query = select(runs.c.budget_day, func.sum(runs.c.charged_usd), func.count()).where(
        runs.c.budget_day.in_(days),
        runs.c.namespace == project[0],
        runs.c.project == project[1],
        runs.c.charged_usd.is_not(None),
    )
    return [(day, usd, count) for day, usd, count in connection.execute(query.group_by(runs.c.budget_day))]


def history(connection: Connection, filters: dict[str, str | None], cursor: str | None, limit: int) -> Page[RunRecord]:
    """`filters` are values by column, where None stands for any."""
    if not could_be_stored(*filters.values()):
        return Page([])
    size = page_size(limit)
    query = select(runs.c.record).where(
        *(runs.c[name] == value for name, value in filters.items() if value is not None)
    )
    if cursor:
        query = query.where(tuple_(runs.c.due_time, runs.c.id) < key_in(cursor, CURSOR))
    found = _records(connection, query.order_by(runs.c.due_time.desc(), runs.c.id.desc()).limit(size + 1))
    return page_of(found, size, lambda record: (record.due_time, record.id))


def stored_run(connection: Connection, key: RunKey) -> StoredRun | None:
    query = select(runs.c.record).where(runs.c.namespace == key[0], runs.c.id == key[1])
    if not could_be_stored(*key) or not (found := _records(connection, query)):
        return None
    record = found[0]
    result, complete = result_of(connection, key)
    if result:
        known = {"prompt": result.prompt, "usage": record.usage or result.usage}
    else:
        known = {
            "prompt": json.loads(connection.scalar(select(prompts.c.prompt).where(of_run(prompts, key))) or "null")
        }
    return StoredRun(record.model_copy(update=known), result, complete)


def _records(connection: Connection, query: Select[str]) -> list[RunRecord]:
    return [RunRecord.model_validate_json(document) for document in connection.scalars(query).all()]
