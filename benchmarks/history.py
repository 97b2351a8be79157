"""Times the store with a million runs in it, on SQLite and on a PostgreSQL that this starts."""

import argparse
import asyncio
import json
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter

from sqlalchemy import text

from belfry.model.history import RunRecord
from belfry.store.engines import begin, engine_for, parse_url
from belfry.store.pages import page_of
from belfry.store.store import Store
from belfry.store.tables import runs

START = datetime(2027, 1, 1, tzinfo=UTC)
SECONDS_APART = 8  # a million runs then span the default retention
PRUNED_RUNS = 20_000
NAMES = (f"new-{number}" for number in count())

TIMES = {
    "sqlite": f"datetime('2027-01-01', (n * {SECONDS_APART}) || ' seconds') || '.000000'",
    "postgresql": f"timestamptz '2027-01-01 00:00Z' + n * interval '{SECONDS_APART} s'",
}
# One project with 100 triggers. One run in 50 has failed, and the last 100 are running.
FILL_RUNS = """
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {runs}),
seeds AS (SELECT n, {time} AS due, 'run-' || (10000000 + n) AS id, 't' || (n % 100) AS name,
  CASE WHEN n > {runs} - 100 THEN 'Running' WHEN n % 50 = 0 THEN 'Failed' ELSE 'Succeeded' END AS outcome FROM numbers)
INSERT INTO runs (namespace, id, project, trigger, trigger_uid, outcome, due_time, start_time, retained_from,
  session_id, budget_day, charged_usd, record)
SELECT 'ns', id, 'p', name, name, outcome, due, due, due, id, date(due), 0.04, replace(:record, 'ID', id) FROM seeds
"""
# The runs that get pruned also have a prompt, a 10 kB transcript and a pending event.
FILL_DETAILS = (
    "INSERT INTO prompts SELECT namespace, id, :text FROM runs WHERE id <= :last",
    "INSERT INTO reports (namespace, run, restarts_session, transcript_bytes, transcript_cut)"
    " SELECT namespace, run, false, 10000, false FROM prompts",
    *(f"INSERT INTO entries SELECT namespace, run, {position}, prompt FROM prompts" for position in range(5)),
    "INSERT INTO events (namespace, project, run, kind, time)"
    " SELECT namespace, project, id, 'spawned', due_time FROM runs WHERE id <= :last",
)


def record(name, outcome="Running"):
    names = {"namespace": "ns", "id": name, "project": "p", "trigger": "t1", "trigger_uid": "t1", "session_id": name}
    details = {"prompt": "Triage. " * 40, "tools": ["Read", "Grep"], "summary": "Nothing new. " * 10}
    return RunRecord(**names, **details, cause="schedule", outcome=outcome, due_time=START + timedelta(days=100))


def fill(url, size):
    engine = engine_for(parse_url(url), 1)
    values = {"record": record("ID").model_dump_json(exclude={"prompt"}, exclude_none=True), "text": "x" * 2000}
    with engine.begin() as connection:
        begin(connection, 600, writing=True)
        for index in runs.indexes:
            index.drop(connection)
        for statement in (FILL_RUNS.format(runs=size, time=TIMES[engine.name]), *FILL_DETAILS):
            connection.execute(text(statement), values | {"last": f"run-{10_000_000 + PRUNED_RUNS}"})
        for index in runs.indexes:
            index.create(connection)
        if engine.name == "postgresql":  # as autovacuum would have
            connection.execute(text("ANALYZE"))
    engine.dispose()


async def milliseconds(call):
    began = perf_counter()
    await call
    return (perf_counter() - began) * 1000


async def measure(store, size, label):
    early = START + timedelta(seconds=size // 10 * SECONDS_APART)
    deep = page_of([(early, "")] * 2, 1, lambda key: key).cursor
    yesterday = (START + timedelta(seconds=size * SECONDS_APART, days=-1)).date()
    batches = [[record(next(NAMES), "Succeeded") for _ in range(1000)] for _ in range(9)]
    calls = {
        "first page, by project": lambda: store.runs("ns", "p"),
        "deep page, by project": lambda: store.runs("ns", "p", cursor=deep),
        "first page, by trigger": lambda: store.runs("ns", "p", trigger="t7"),
        "deep page, by trigger": lambda: store.runs("ns", "p", trigger="t7", cursor=deep),
        "first page, by outcome": lambda: store.runs("ns", "p", outcome="Failed"),
        "failures of a trigger with none": lambda: store.runs("ns", "p", trigger="t7", outcome="Failed"),
        "spending since yesterday": lambda: store.spending(yesterday),
        "running, 100 runs": store.running,
        "write of 1,000 records": lambda: store.write(batches.pop()),
    }
    for name, call in calls.items():
        report(f"{label}.{name}", [await milliseconds(call()) for _ in range(9)])


async def measure_pruning(store, label):
    async def prune():
        while await store.prune(START + timedelta(seconds=PRUNED_RUNS * SECONDS_APART)):
            pass

    async def sample(call):
        samples = []
        while not pruning.done():
            samples.append(await milliseconds(call()))
        return samples

    pruning = asyncio.create_task(milliseconds(prune()))
    naps, writes = await asyncio.gather(
        sample(lambda: asyncio.sleep(0.001)), sample(lambda: store.write([record(next(NAMES))]))
    )
    report(f"{label}.pruning {PRUNED_RUNS:,} runs", [await pruning])
    report(f"{label}.event-loop stall while pruning", [nap - 1 for nap in naps])
    report(f"{label}.write of one record while pruning", writes)


def report(name, samples):
    print(json.dumps({f"{name}.median_ms": median(samples), f"{name}.longest_ms": max(samples)}), flush=True)


async def benchmark(url, size):
    label = f"history.{url.partition(':')[0]}"
    store = Store(url)
    await store.open()
    await asyncio.to_thread(fill, url, size)
    await measure(store, size, label)
    await measure_pruning(store, label)
    await store.close()


def main():
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    from support.databases import PostgreSQL

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000_000)
    size = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(benchmark(f"sqlite:///{folder}/belfry.db", size))
    with PostgreSQL(durable=True) as server:
        asyncio.run(benchmark(server.new_database(), size))


if __name__ == "__main__":
    main()
