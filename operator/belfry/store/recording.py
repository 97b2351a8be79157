"""Writes what has become known of runs, with the events that follow from it."""

from collections.abc import Sequence

from sqlalchemy import Connection, select, update

from belfry.model.base import Json
from belfry.model.history import RunRecord
from belfry.store.bulk import RunKey, among, insert_rows
from belfry.store.chats import note_runs
from belfry.store.documents import to_json
from belfry.store.events import events_between
from belfry.store.inbox import settle
from belfry.store.merging import merged, priced
from belfry.store.reports import FromPod, save_messages
from belfry.store.tables import events, prompts, reports, runs


def write(connection: Connection, batch: Sequence[RunRecord | FromPod]) -> dict[RunKey, RunRecord]:
    """Returns the records of the batch's runs as they now stand."""
    records = [item for item in batch if isinstance(item, RunRecord)]
    messages = [item for item in batch if isinstance(item, FromPod)]
    save_messages(connection, messages)

    keys = {(record.namespace, record.id) for record in records} | {(sent.namespace, sent.run) for sent in messages}
    before = _records_of(connection, keys)
    after = dict(before)
    for record in records:
        key = record.namespace, record.id
        after[key] = merged(after[key], record) if key in after else record
    for key, cost in _adopt_reports(connection, set(after)).items():
        after[key] = priced(after[key], cost)

    changed = {key: record for key, record in after.items() if record != before.get(key)}
    insert_rows(connection, runs, [_row(record) for record in changed.values()], replacing=True)
    insert_rows(connection, prompts, [_prompt_row(record) for record in records if record.prompt is not None])
    insert_rows(connection, events, [row for key in changed for row in events_between(before.get(key), after[key])])
    settle(connection, after.keys() - before.keys())
    note_runs(connection, changed.values())
    return after


def _records_of(connection: Connection, keys: set[RunKey]) -> dict[RunKey, RunRecord]:
    records = (
        RunRecord.model_validate_json(document)
        for condition in among(runs.c.id, keys)
        for document in connection.scalars(select(runs.c.record).where(condition)).all()
    )
    return {(record.namespace, record.id): record for record in records}


def _adopt_reports(connection: Connection, keys: set[RunKey]) -> dict[RunKey, float | None]:
    """Notes that these runs have a record, and returns the costs that their pods have reported."""
    query = select(reports.c.namespace, reports.c.run, reports.c.cost_usd, reports.c.orphaned_since)
    rows = [row for condition in among(reports.c.run, keys) for row in connection.execute(query.where(condition))]
    for condition in among(reports.c.run, ((row.namespace, row.run) for row in rows if row.orphaned_since)):
        connection.execute(update(reports).where(condition).values(orphaned_since=None))
    return {(row.namespace, row.run): row.cost_usd for row in rows}


def _row(record: RunRecord) -> Json:
    start_time = record.start_time or record.due_time
    return {
        "namespace": record.namespace,
        "id": record.id,
        "project": record.project,
        "trigger": record.trigger,
        "trigger_uid": record.trigger_uid,
        "outcome": record.outcome,
        "due_time": record.due_time,
        "start_time": start_time,
        "retained_from": record.finish_time or start_time,
        "session_id": None if record.outcome == "Skipped" else record.session_id,
        "budget_day": record.budget_day,
        "charged_usd": record.charged_usd,
        "record": to_json(record.model_dump(exclude={"prompt"}, exclude_none=True)),
    }


def _prompt_row(record: RunRecord) -> Json:
    return {"namespace": record.namespace, "run": record.id, "prompt": to_json(record.prompt)}
