"""What the pods of runs send: the transcript, and the result."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import inf

from sqlalchemy import ColumnElement, Connection, Table, and_, func, select

from belfry.model.base import Json
from belfry.model.history import MAX_TRANSCRIPT_BYTES, Entries, RunResult
from belfry.store.bulk import RunKey, among, insert_rows
from belfry.store.documents import could_be_stored, to_json
from belfry.store.pages import page_size
from belfry.store.tables import entries, reports

LAST_POSITION = 1 << 62


@dataclass(frozen=True, slots=True)
class FromPod:
    namespace: str
    run: str
    message: Entries | RunResult


@dataclass(frozen=True, slots=True)
class Stretch:
    """A part of a transcript."""

    entries: list[Json] = field(default_factory=list)
    next: int | None = None
    """The `first` that asks for more. None if there is no more so far."""
    end: int = field(default=0, compare=False)
    """The position after the last of these entries, from which a reader that follows the run goes on."""


def of_run(table: Table, key: RunKey) -> ColumnElement[bool]:
    return and_(table.c.namespace == key[0], table.c.run == key[1])


def reports_of(connection: Connection, keys: set[RunKey]) -> dict[RunKey, Json]:
    """Rows to change and write back. A new one is an orphan until its run's record is seen."""
    blank = {"pod_uid": None, "restarts_session": False, "transcript_bytes": 0, "transcript_cut": False}
    blank_rest = {"cost_usd": None, "result": None, "orphaned_since": datetime.now(UTC)}
    rows: dict[RunKey, Json] = {key: {"namespace": key[0], "run": key[1], **blank, **blank_rest} for key in keys}
    for condition in among(reports.c.run, keys):
        for row in connection.execute(select(reports).where(condition)).mappings():
            rows[row["namespace"], row["run"]] |= row
    return rows


def save_messages(connection: Connection, messages: Sequence[FromPod]) -> None:
    rows = reports_of(connection, {(sent.namespace, sent.run) for sent in messages})
    arrived: dict[RunKey, dict[int, Json]] = {}
    for sent in messages:
        key = sent.namespace, sent.run
        if isinstance(sent.message, Entries):
            for position, entry in enumerate(sent.message.entries, sent.message.first):
                arrived.setdefault(key, {}).setdefault(position, entry)
        elif rows[key]["result"] is None:
            cost = sent.message.cost_usd
            rows[key]["result"] = to_json(sent.message.model_dump(exclude_none=True))
            rows[key]["cost_usd"] = cost if cost is not None and 0 <= cost < inf else None
    additions = [row for key, stretch in arrived.items() for row in _admit(connection, rows[key], stretch)]
    insert_rows(connection, entries, additions)
    insert_rows(connection, reports, list(rows.values()), replacing=True)


def _admit(connection: Connection, report: Json, stretch: dict[int, Json]) -> Iterable[Json]:
    """The entries that are new and that fit, which are added to the report's size."""
    key = report["namespace"], report["run"]
    positions = {position for position in stretch if 0 <= position < LAST_POSITION}
    if positions and report["transcript_bytes"]:
        within = entries.c.position.between(min(positions), max(positions))
        positions -= set(connection.scalars(select(entries.c.position).where(of_run(entries, key), within)))
    for position in sorted(positions):
        entry = to_json(stretch[position])
        size = report["transcript_bytes"] + len(entry.encode())
        if size > MAX_TRANSCRIPT_BYTES:
            report["transcript_cut"] = True
            return
        report["transcript_bytes"] = size
        yield {"namespace": key[0], "run": key[1], "position": position, "entry": entry}


def result_of(connection: Connection, key: RunKey) -> tuple[RunResult | None, bool]:
    """The result, and whether the transcript is complete."""
    report = connection.execute(select(reports.c.result, reports.c.transcript_cut).where(of_run(reports, key))).first()
    if not report or report.result is None:
        return None, False
    result = RunResult.model_validate_json(report.result)
    expected = entries.c.position < max(0, min(result.entry_count, LAST_POSITION))
    arrived = connection.scalar(select(func.count()).where(of_run(entries, key), expected))
    return result, arrived == result.entry_count and not (result.entries_dropped or report.transcript_cut)


def transcript(connection: Connection, key: RunKey, first: int, limit: int) -> Stretch:
    if not could_be_stored(*key):
        return Stretch()
    size = page_size(limit)
    rows = connection.execute(
        select(entries.c.position, entries.c.entry)
        .where(of_run(entries, key), entries.c.position >= max(0, min(first, LAST_POSITION)))
        .order_by(entries.c.position)
        .limit(size + 1)
    ).all()
    shown, more = rows[:size], rows[size].position if len(rows) > size else None
    return Stretch([json.loads(row.entry) for row in shown], more, shown[-1].position + 1 if shown else first)
