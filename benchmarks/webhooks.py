"""Accepted deliveries a second on SQLite, and the time from a delivery to its Job, on a fresh control plane.

Nothing else should run on the machine meanwhile.
"""

import asyncio
import hmac
import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import aiohttp
from run import ROOT, control_plane, inside

sys.path.insert(0, str(ROOT / "tests"))

from support import kube
from support.operators import Operator

SECRET = "only-for-benchmarks"
SENDERS, DELIVERIES, SAMPLES = 16, 2000, 40
# Padded to the size of a real pull request's.
DOCUMENT = json.loads((ROOT / "tests/cases/webhooks/github-pull-request.json").read_text()) | {
    "padding": {f"url_{n}": "https://example.com/" + "x" * 30 for n in range(350)}
}
FILTER = "headers['x-github-event'] == 'pull_request' && body.action == 'opened' && !body.pull_request.draft"
# By name: the concurrency policy and the filter. With queue, one run starts and the other deliveries wait.
HOOKS = {"idle": ("allow", FILTER), "plain": ("queue", None), "filtered": ("queue", FILTER), "jobs": ("allow", FILTER)}


def signed(number):
    body = json.dumps(DOCUMENT | {"number": number}).encode()
    signature = "sha256=" + hmac.digest(SECRET.encode(), body, "sha256").hex()
    return {"data": body, "headers": {"X-GitHub-Event": "pull_request", "X-Hub-Signature-256": signature}}


async def deliver(session, url, request):
    async with session.post(url, **request) as reply:
        answer = await reply.json()
    assert answer["code"] == "accepted", answer


async def rate(session, url):
    requests = iter([signed(number) for number in range(DELIVERIES)])

    async def sender():
        for request in requests:
            await deliver(session, url, request)

    start = perf_counter()
    await asyncio.gather(*(sender() for _ in range(SENDERS)))
    return round(DELIVERIES / (perf_counter() - start))


async def delays(session, url):
    """Until a watch shows the Job. The first delivery also starts the process that evaluates filters."""
    server, tls = kube.api_server()
    seen, times = set(), []
    jobs = f"{server}/apis/batch/v1/namespaces/default/jobs?watch=1&resourceVersion=0"
    async with session.get(jobs, ssl=tls) as watch:
        for request in map(signed, range(SAMPLES + 1)):
            await asyncio.sleep(0.25)
            start = perf_counter()
            await deliver(session, url, request)
            while len(seen) <= len(times):
                seen.add(json.loads(await watch.content.readline())["object"]["metadata"]["name"])
            times.append(round((perf_counter() - start) * 1000, 1))
    return {"first": times[0], "median": round(median(times[1:]), 1), "worst": max(times[1:])}


async def measure(hooks):
    async with aiohttp.ClientSession() as session:
        figures = {"delivery_to_job_ms": await delays(session, f"{hooks}/idle")}
        figures["accepted_per_s"] = {name: await rate(session, f"{hooks}/{name}") for name in HOOKS if name != "idle"}
    return figures | {"body_bytes": len(signed(0)["data"]), "load": round(os.getloadavg()[0], 1)}


def set_up(ns):
    kube.kubectl("apply", "--server-side", "-f", ROOT / "crds")
    kube.kubectl("wait", "--for=condition=Established", "-f", ROOT / "crds")
    limits = {"maxQueuedRuns": 100_000, "maxConcurrentRuns": 100_000, "dailyBudgetUsd": 1_000_000}
    ns.apply(
        kube.secret(ANTHROPIC_API_KEY="dummy"),
        kube.secret("hook", secret=SECRET),
        kube.manifest("ResourceQuota", "none", spec={"hard": {"pods": 0}}),
        kube.project(webhookSecrets=["hook"], limits=limits),
    )
    for name, (policy, source) in HOOKS.items():
        when = {"type": "webhook", "path": name, "secretName": "hook", "signature": "github", "filter": source}
        ns.apply(kube.trigger(name, spec={"concurrency": {"policy": policy}}, **when))


def within_cluster():
    ns = kube.Namespace("default")
    set_up(ns)
    with tempfile.TemporaryDirectory() as folder:
        operator = Operator(Path(folder), ns.name)
        try:
            operator.start()
            for name in HOOKS:
                ns.armed(name)
            print(json.dumps(asyncio.run(measure(f"{operator.hooks_url}/{ns.name}"))))
        finally:
            operator.kill()


if __name__ == "__main__":
    if sys.argv[1:] == ["--inside"]:
        within_cluster()
    else:
        with control_plane():
            print(inside(sys.executable, Path(__file__).resolve(), "--inside"), end="")
