"""Short ways to write what the store is given."""

from datetime import UTC, datetime, timedelta

from belfry.model.history import Entries, RunRecord, RunResult
from belfry.store.store import FromPod

NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)


def record(name="run", outcome="Running", *, day=0, **fields):
    usual = {"namespace": "ns", "project": "p", "trigger": "t", "trigger_uid": "uid", "cause": "schedule"}
    return RunRecord(**usual | {"id": name, "outcome": outcome, "due_time": NOON + timedelta(days=day)} | fields)


def said(run, *texts, first=0):
    return FromPod("ns", run, Entries(first=first, entries=[{"text": text} for text in texts]))


def result(run="run", **fields):
    return FromPod("ns", run, RunResult(**{"prompt": "as sent"} | fields))


async def pending(store):
    return [(event.run.id, event.kind) for event in (await store.pending_events("ns", "p")).items]
