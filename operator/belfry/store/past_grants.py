"""What stored runs were granted, which decides whether another run may learn what they did."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, select

from belfry.model.history import RunRecord
from belfry.store.bulk import among
from belfry.store.documents import could_be_stored
from belfry.store.events import ProjectKey, of_project
from belfry.store.tables import runs


def of_trigger(connection: Connection, project: ProjectKey, trigger: str) -> list[RunRecord]:
    if not could_be_stored(*project, trigger):
        return []
    return _distinct(connection, of_project(runs, project) & (runs.c.trigger == trigger), by_session=False)


def of_sessions(connection: Connection, namespace: str, ids: Sequence[str]) -> list[RunRecord]:
    conditions = among(runs.c.session_id, ((namespace, each) for each in ids))
    return [run for condition in conditions for run in _distinct(connection, condition, by_session=True)]


def _distinct(connection: Connection, condition: ColumnElement[bool], *, by_session: bool) -> list[RunRecord]:
    found: dict[object, RunRecord] = {}
    query = select(runs.c.record).where(condition, runs.c.outcome != "Skipped")
    with connection.execute(query, execution_options={"yield_per": 200}) as rows:
        for row in rows:
            run = RunRecord.model_validate_json(row.record)
            tools = None if run.tools is None else tuple(run.tools)
            found[by_session and run.session_id, tools, run.permission_mode] = run
    return list(found.values())
