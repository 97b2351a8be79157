"""Which pod does a run, and what it remembers. A session is the transcripts of its runs, end to end."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Select, and_, select

from belfry.model.base import Json
from belfry.model.history import MAX_SESSION_BYTES, Claim, RunRecord, RunResult
from belfry.store.bulk import among, insert_rows
from belfry.store.recording import write
from belfry.store.reports import reports_of
from belfry.store.runs import in_project
from belfry.store.tables import entries, reports, runs

UNUSABLE = "SessionUnusable"
DIGEST_RUNS = 10
DIGEST_CHARACTERS_PER_RUN = 1500
RUNS_WITH_REPORTS = runs.outerjoin(reports, and_(reports.c.namespace == runs.c.namespace, reports.c.run == runs.c.id))


def claim(connection: Connection, record: RunRecord, pod_uid: str, *, resume: bool) -> Claim:
    key = record.namespace, record.id
    record = write(connection, [record])[key]
    report = reports_of(connection, {key})[key]
    if record.outcome != "Running" or report["pod_uid"] not in (None, pod_uid):
        return Claim(granted=False)

    answer = Claim(granted=True)
    if resume and record.session_id:
        remembered = None if report["restarts_session"] else _remembered(connection, record)
        if remembered is None:
            answer = Claim(granted=True, summary=_digest(connection, record))
        else:
            answer = Claim(granted=True, entries=remembered)
    report |= {"pod_uid": pod_uid, "restarts_session": answer.summary is not None, "orphaned_since": None}
    insert_rows(connection, reports, [report], replacing=True)
    return answer


def _earlier(record: RunRecord, *columns: Any) -> Select[*tuple[Any, ...]]:
    """The session's runs before this one, the latest first."""
    return (
        select(*columns)
        .select_from(RUNS_WITH_REPORTS)
        .where(runs.c.namespace == record.namespace, runs.c.session_id == record.session_id, runs.c.id != record.id)
        .where(in_project(record.project))
        .where(runs.c.start_time <= (record.start_time or record.due_time))
        .order_by(runs.c.start_time.desc(), runs.c.due_time.desc(), runs.c.id.desc())
    )


def _remembered(connection: Connection, record: RunRecord) -> list[Json] | None:
    """The entries since the session last started anew. None if it has to do so now."""
    members: list[str] = []
    size = 0
    query = _earlier(record, runs.c.id, runs.c.record, reports.c.transcript_bytes, reports.c.restarts_session)
    with connection.execute(query, execution_options={"yield_per": 200}) as earlier:
        for run in earlier:
            size += run.transcript_bytes or 0
            if size > MAX_SESSION_BYTES or json.loads(run.record).get("reason") == UNUSABLE:
                return None
            if run.transcript_bytes:
                members.append(run.id)
            if run.restarts_session:
                # If that run died before it wrote anything, the summary that it was given is in no entry.
                return list(_entries_of(connection, record.namespace, members[::-1])) or None
    return list(_entries_of(connection, record.namespace, members[::-1]))


def _entries_of(connection: Connection, namespace: str, members: list[str]) -> Iterator[Json]:
    """Each run's entries up to its first gap: those after it would name a parent that is not there."""
    unbroken: dict[str, list[str]] = {}
    for condition in among(entries.c.run, ((namespace, run) for run in members)):
        rows = connection.execute(select(entries).where(condition).order_by(entries.c.run, entries.c.position))
        for run, group in groupby(rows, lambda row: row.run):
            unbroken[run] = [row.entry for index, row in enumerate(group) if row.position == index]
    return (json.loads(entry) for run in members for entry in unbroken.get(run, ()))


def _digest(connection: Connection, record: RunRecord) -> str:
    paragraphs = []
    for row in connection.execute(_earlier(record, runs.c.record, reports.c.result).limit(DIGEST_RUNS)):
        run = RunRecord.model_validate_json(row.record)
        answer = (row.result and RunResult.model_validate_json(row.result).answer) or run.summary
        if len(answer) > DIGEST_CHARACTERS_PER_RUN:
            answer = answer[:DIGEST_CHARACTERS_PER_RUN] + "…"
        paragraphs.append(f"{run.due_time.isoformat(timespec='seconds')}, {run.outcome}: {answer}")
    return "\n\n".join(reversed(paragraphs))
