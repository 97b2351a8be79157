"""From due to the first model request, in real pods: `turns.py ROUNDS COUNT...`, within a cluster that has a node."""

import os
import sys
import time
from functools import partial

import rig
import scripted_model
from burst import JOB_SPEC
from rig import kube

from support.operators import AGENT_IMAGE

BARE_TURN = """
import asyncio, sys
from claude_agent_sdk import ClaudeAgentOptions, query
async def main():
    async for _ in query(prompt=sys.argv[1], options=ClaudeAgentOptions(tools=["Read", "Grep"], setting_sources=[])):
        pass
asyncio.run(main())
"""
# Twenty pods have to fit on a small node.
SMALL = {"resources": {"requests": {"cpu": "10m", "memory": "64Mi"}}}


def bare_job(namespace, model_url):
    pod = JOB_SPEC["template"]["spec"]
    variables = {"HOME": "/scratch", "ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": model_url}
    variables |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    agent = pod["containers"][0] | {
        "image": AGENT_IMAGE,
        "command": ["python", "-c", BARE_TURN, namespace],
        "env": [{"name": name, "value": value} for name, value in variables.items()],
    }
    spec = JOB_SPEC | {"template": {"spec": pod | {"containers": [agent]}}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "bare"}, "spec": spec}


def measure(model, subject, count):
    namespace = rig.new_namespace(model.url, pod=SMALL)
    warm_up = 6 + 2 * count
    due = {"cronjob": rig.next_minute(5), "warm": rig.in_seconds(warm_up + 1)}.get(subject, rig.in_seconds(2))
    when = {"cron": rig.as_cron(due), "backend": "cronJob"} if subject == "cronjob" else {"runAt": rig.as_instant(due)}
    run = {"prompt": namespace.name, "tools": ["Read", "Grep"]} | (
        {"warmUp": f"{warm_up}s"} if subject == "warm" else {}
    )
    jobs = rig.arrivals(namespace.name)
    if subject == "bare":
        api, job = rig.Api(), bare_job(namespace.name, model.url)
        rig.sleep_until(due)
        api.post(f"/apis/batch/v1/namespaces/{namespace.name}/jobs", job)
    else:
        rig.create_all(namespace.name, [kube.trigger(f"b{number}", run=run, **when) for number in range(count)])
    rig.sleep_until(due + 2)
    while len(asked := model.requests(namespace.name)) < count and time.time() < due + 120:
        time.sleep(0.5)
    figures = {"last_first_request_ms": rig.lateness_ms([request["time"] for request in asked], count, due, 0)[-1]}
    if subject in ("cronjob", "cold") and count == 1:
        figures["job_ms"] = rig.lateness_ms(jobs, 1, due)[0]
    rig.report({f"turns.{count}.{subject}.{name}": value for name, value in figures.items()})
    kube.eventually(lambda: all(pod["status"]["phase"] != "Running" for pod in namespace.all("pods")), 120)
    time.sleep(1 + count / 10)  # the kubelet is taking the pods down


if __name__ == "__main__":
    rounds, *counts = map(int, sys.argv[1:])
    with rig.operator() as operator, scripted_model.serving(os.environ["CLUSTER_HOST_IP"]) as model:
        operator.start()
        for count in counts:
            others = ("cold", "warm", "bare") if count == 1 else ("warm",)
            rig.in_the_gaps(
                [partial(measure, model, "cronjob", count)] * rounds,
                [partial(measure, model, subject, count) for subject in others] * rounds,
                lead=7,
                gap=15 if count == 1 else 50,
            )
