"""The REST lists with 1,000 triggers that have all run, within a cluster; and cost per day with a million runs."""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from time import perf_counter

import httpx2
import rig
from rig import kube

from belfry.cluster.client import MERGE_PATCH, TRIGGERS, Client
from belfry.store.store import Store
from support.api import VIEWER, token_of

TRIGGER_COUNT, SAMPLES = 1000, 100
LAST_DAY = date(2027, 1, 30)
# All in one project and within the 30 days asked for, so the query has to add up every one.
A_MILLION_RUNS = f"""
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
INSERT INTO runs (namespace, id, project, trigger, trigger_uid, outcome, due_time, start_time, retained_from,
                  budget_day, charged_usd, record)
SELECT 'team', printf('%07d', i), 'default', 't', 'uid', 'Succeeded', '', '', '',
       date('{LAST_DAY}', -(i % 30) || ' days'), 0.01, '' FROM n
"""


async def give_each_a_last_run(namespace, names):
    times = dict.fromkeys(("startTime", "finishTime"), kube.soon(-60))
    client = await Client.connect()
    for name in names:
        run = {"job": f"{name}-run", "outcome": "Succeeded", "summary": "Nothing to report. " * 10} | times
        path = TRIGGERS.path(namespace, f"{name}/status")
        await client.request("PATCH", path, {"status": {"lastRun": run}}, MERGE_PATCH)
    await client.close()


def routes(ns, folder):
    names = [f"nightly-{number}" for number in range(TRIGGER_COUNT)]
    rig.create_all(ns.name, [kube.trigger(name, interval="30d") for name in names])
    asyncio.run(give_each_a_last_run(ns.name, names))
    headers = {"Authorization": f"Bearer {token_of(ns, 'viewer', VIEWER)}"}
    operator = rig.Operator(folder, ns.name)
    try:
        operator.start()
        with httpx2.Client(base_url=f"{operator.url}/api/root", headers=headers, trust_env=False) as http:

            def armed():
                return sum(
                    bool(x["nextRunAt"] and x["lastRun"]) for x in http.get("triggers/runtime").json()["runtime"]
                )

            kube.eventually(lambda: armed() == TRIGGER_COUNT, 120)
            for path in ("triggers/runtime", "triggers"):
                times = [rig.timed_ms(lambda p=path: http.get(p).raise_for_status()) for _ in range(SAMPLES)]
                rig.report({f"rest.{path}_ms.median": median(times), f"rest.{path}_ms.p99": rig.p99(times)})
    finally:
        operator.kill()


async def costs(file):
    store = Store(f"sqlite:///{file}")
    await store.open()
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(A_MILLION_RUNS)
    days, times = [LAST_DAY - timedelta(days=back) for back in range(30)], []
    for _ in range(5):
        start = perf_counter()
        rows = await store.daily_costs(("team", "default"), days)
        times.append((perf_counter() - start) * 1000)
    await store.close()
    assert sum(count for *_, count in rows) == 1_000_000
    rig.report({"rest.costs_ms.median": median(times)})


if __name__ == "__main__":
    namespace = rig.new_namespace()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            routes(namespace, Path(scratch))
        finally:
            kube.kubectl("delete", "namespace", namespace.name, "--wait=false")
        asyncio.run(costs(Path(scratch, "costs.db")))
