"""One operator with many triggers and finished Jobs: `scale.py ROUNDS COUNT...`, within a cluster."""

import json
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import rig
from bursts import RUN, belfrys_job
from rig import kube

from support.api import VIEWER, Api, token_of

IDLE_SECONDS = 10
ALL_ARMED = "All triggers have been looked at"


def writes_so_far():
    metrics = kube.kubectl("get", "--raw", "/metrics")
    counts = re.findall(
        r'^apiserver_request_total\{.*resource="(?:triggers|jobs|events)".*verb="(?!GET|LIST|WATCH).*\} (\d+)',
        metrics,
        re.M,
    )
    return sum(map(int, counts))


def one_due_ms(namespace):
    due, seen = rig.in_seconds(2), rig.arrivals(namespace.name)
    namespace.apply(kube.trigger(f"one-{due}", runAt=rig.as_instant(due), run=RUN))
    rig.sleep_until(due - 0.2)
    seen.clear()
    return rig.lateness_ms(seen, 1, due)[0]


def apply_until_status_ms(namespace, name):
    api, path = rig.Api(), f"/apis/belfry.dev/v1alpha1/namespaces/{namespace.name}/triggers"
    version = kube.fetch(f"{path[1:]}?limit=1")["metadata"]["resourceVersion"]
    watch = api.connect()
    watch.request("GET", f"{path}?watch=1&fieldSelector=metadata.name={name}&resourceVersion={version}")
    events = watch.getresponse()
    start = time.perf_counter()
    api.post(path, kube.trigger(name, interval="30d", run=RUN))
    next(line for line in events if b'"armed":true' in line)
    watch.close()
    return (time.perf_counter() - start) * 1000


def start_s(operator):
    """Until each trigger has had its decision, and so its timer."""
    operator.kill()
    before, start = operator.log.read_text().count(ALL_ARMED), time.time()
    operator.start()
    kube.eventually(lambda: operator.log.read_text().count(ALL_ARMED) > before)
    return time.time() - start


def settle(operator):
    busy = True
    while busy:
        before = rig.cpu_seconds(operator.pid)
        time.sleep(1.5)
        busy = rig.cpu_seconds(operator.pid) - before > 0.03


def add_finished_jobs(namespace, triggers):
    """Another controller's, so that the Job controller leaves them as they are."""
    api, spec = rig.Api(), belfrys_job() | {"managedBy": "example.com/benchmark"}
    path, now = f"/apis/batch/v1/namespaces/{namespace.name}/jobs", rig.as_instant(time.time())
    ends = [{"type": kind, "status": "True", "lastTransitionTime": now} for kind in ("SuccessCriteriaMet", "Complete")]
    status = json.dumps({"status": {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": ends}})

    def add(owner):
        metadata = {"name": owner["name"], "labels": {"belfry.dev/trigger-uid": owner["uid"]}}
        api.post(path, {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})
        connection = api.local.connection
        connection.request(
            "PATCH", f"{path}/{owner['name']}/status", status, {"Content-Type": "application/merge-patch+json"}
        )
        reply = connection.getresponse()
        assert (reply.read(), reply.status)[1] == 200

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, (trigger["metadata"] for trigger in triggers)))


def restarts(operator, rounds, label, use_the_api):
    for _ in range(rounds):
        seconds = start_s(operator)
        use_the_api()
        settle(operator)
        rig.report({f"{label}.armed_after_s": seconds, f"{label}.memory_mib": rig.memory_mib(operator.pid)})


def main(rounds, counts):
    with rig.operator() as operator:
        large = rig.new_namespace()
        api = Api(operator, token_of(large, "viewer", VIEWER))

        def use_the_api():
            for path in ("/triggers/runtime", "/runs"):
                api.get(path, namespace=large.name, limit=100).raise_for_status()

        operator.start()
        for done, count in zip([0, 0, *counts], [0, *counts], strict=False):
            if count:
                operator.kill()
                timers = ({"cron": f"{number % 60} {number % 24} 29 2 *"} for number in range(done, count))
                rig.create_all(
                    large.name, [kube.trigger(f"b{n}", run=RUN, **when) for n, when in enumerate(timers, done)]
                )
                start, writes = time.time(), writes_so_far()
                rig.report({f"scale.{count}.new.armed_after_s": start_s(operator)})
                while writes_so_far() - writes < count - done:
                    time.sleep(0.5)
                rig.report({f"scale.{count}.new.statuses_per_s": (count - done) / (time.time() - start)})
                settle(operator)
                restarts(operator, rounds, f"scale.{count}", use_the_api)
            for number in range(rounds):
                applies = (apply_until_status_ms(large, f"a{count}-{number}-{each}") for each in range(7))
                rig.report({f"scale.{count}.apply_until_status_ms": median(applies)})
                rig.report({f"scale.{count}.one_due_ms": one_due_ms(large)})
        settle(operator)
        for _ in range(rounds):
            writes, cpu = writes_so_far(), rig.cpu_seconds(operator.pid)
            time.sleep(IDLE_SECONDS)
            percent = (rig.cpu_seconds(operator.pid) - cpu) * 100 / IDLE_SECONDS
            rig.report({"scale.idle.cpu_percent": percent, "scale.idle.writes": writes_so_far() - writes})
        triggers = [trigger for trigger in large.all("triggers") if trigger["metadata"]["name"].startswith("b")]
        for done, count in zip([0, *counts], counts, strict=False):
            operator.kill()
            add_finished_jobs(large, triggers[done:count])
            restarts(operator, rounds, f"scale.jobs.{count}", use_the_api)


if __name__ == "__main__":
    main(int(sys.argv[1]), list(map(int, sys.argv[2:])))
