"""One round of accepted deliveries a second, and of the time from a delivery to its Job, within a cluster."""

import asyncio
import hmac
import json
from statistics import median
from time import perf_counter

import aiohttp
import rig
from rig import ROOT, kube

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


async def delays(session, namespace, url):
    """Until a watch shows the Job. The first delivery also starts the process that evaluates filters."""
    server, tls = kube.api_server()
    seen, times = set(), []
    jobs = f"{server}/apis/batch/v1/namespaces/{namespace}/jobs?watch=1&resourceVersion=0"
    async with session.get(jobs, ssl=tls) as watch:
        for request in map(signed, range(SAMPLES + 1)):
            await asyncio.sleep(0.25)
            start = perf_counter()
            await deliver(session, url, request)
            while len(seen) <= len(times):
                seen.add(json.loads(await watch.content.readline())["object"]["metadata"]["name"])
            times.append(round((perf_counter() - start) * 1000, 1))
    return {"webhooks.until_the_job_ms.first": times[0], "webhooks.until_the_job_ms.median": median(times[1:])}


async def measure(namespace, hooks):
    async with aiohttp.ClientSession() as session:
        figures = await delays(session, namespace, f"{hooks}/idle")
        rates = {name: await rate(session, f"{hooks}/{name}") for name in HOOKS if name != "idle"}
    return figures | {f"webhooks.accepted_per_s.{name}": value for name, value in rates.items()}


def one_round():
    ns = rig.new_namespace(webhookSecrets=["hook"], limits=rig.ROOMY | {"maxQueuedRuns": 100_000})
    ns.apply(kube.secret("hook", secret=SECRET), kube.manifest("ResourceQuota", "none", spec={"hard": {"pods": 0}}))
    for name, (policy, source) in HOOKS.items():
        when = {"type": "webhook", "path": name, "secretName": "hook", "signature": "github", "filter": source}
        ns.apply(kube.trigger(name, spec={"concurrency": {"policy": policy}}, **when))
    with rig.operator() as operator:
        operator.start()
        for name in HOOKS:
            ns.armed(name)
        rig.report(asyncio.run(measure(ns.name, f"{operator.hooks_url}/{ns.name}")))


if __name__ == "__main__":
    rig.install_crds()
    one_round()
