"""Forgets old runs, a few at a time, so that no other write waits long."""

from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from belfry.store.bulk import RunKey, among
from belfry.store.chats import chats_of, drop_empty
from belfry.store.sessions import RUNS_WITH_REPORTS
from belfry.store.tables import entries, events, fires, payloads, prompts, reports, runs

RUNS_AT_ONCE = 200
BYTES_AT_ONCE = 4 << 20


class Pruned(NamedTuple):
    deleted: int
    spared: int


class Memory(NamedTuple):
    """What the next run of a session would be given."""

    since: datetime | None
    """When the session last started anew."""
    last_used: datetime


def prune(connection: Connection, before: datetime) -> Pruned:
    session_memory = cache(partial(_memory, connection))
    old = connection.execute(
        select(runs.c.namespace, runs.c.id, runs.c.session_id, runs.c.start_time, reports.c.transcript_bytes)
        .select_from(RUNS_WITH_REPORTS)
        .where(runs.c.retained_from < before, runs.c.outcome != "Running")
        .order_by(runs.c.retained_from)
        .limit(RUNS_AT_ONCE)
    ).all()
    sizes: dict[RunKey, int] = {}
    spared: dict[datetime, list[RunKey]] = {}
    for run in old:
        claimed = run.session_id and run.transcript_bytes is not None
        memory = session_memory(run.namespace, run.session_id, before) if claimed else None
        if memory and (memory.since is None or run.start_time >= memory.since):
            spared.setdefault(memory.last_used, []).append((run.namespace, run.id))
        else:
            sizes[run.namespace, run.id] = run.transcript_bytes or 0
    # Dated forward, so that the next batch does not meet them again.
    for last_used, keys in spared.items():
        for condition in among(runs.c.id, keys):
            connection.execute(update(runs).where(condition).values(retained_from=last_used))
    return Pruned(_delete(connection, sizes or _orphans(connection, before)), sum(map(len, spared.values())))


def _memory(connection: Connection, namespace: str, session_id: str, before: datetime) -> Memory | None:
    """None if the session is no longer in use."""
    latest_first = (
        select(runs.c.start_time, runs.c.retained_from, runs.c.outcome)
        .where(runs.c.namespace == namespace, runs.c.session_id == session_id)
        .order_by(runs.c.start_time.desc())
        .limit(1)
    )
    latest = connection.execute(latest_first).one()
    if latest.retained_from < before and latest.outcome != "Running":
        return None
    restart = connection.scalar(latest_first.select_from(RUNS_WITH_REPORTS).where(reports.c.restarts_session))
    return Memory(restart, max(latest.retained_from, before))


def _orphans(connection: Connection, before: datetime) -> dict[RunKey, int]:
    """What pods sent for runs whose record never came."""
    query = select(reports.c.namespace, reports.c.run, reports.c.transcript_bytes)
    rows = connection.execute(query.where(reports.c.orphaned_since < before).limit(RUNS_AT_ONCE))
    return {(row.namespace, row.run): row.transcript_bytes for row in rows}


def _delete(connection: Connection, sizes: dict[RunKey, int]) -> int:
    keys, total = [], 0
    for key, size in sizes.items():
        keys.append(key)
        if (total := total + size) > BYTES_AT_ONCE:
            break
    touched = chats_of(connection, keys)
    for table in (runs, prompts, reports, entries, events, fires, payloads):
        for condition in among(table.c.id if table is runs else table.c.run, keys):
            connection.execute(delete(table).where(condition))
    drop_empty(connection, touched)
    return len(keys)
