import json

import pytest

from support.kube import eventually, manifest, project, trigger
from support.script import call, script


@pytest.fixture
def impatient(stopped_operator):
    stopped_operator.environment["BELFRY_START_TIMEOUT"] = "100s"
    stopped_operator.start()


def test_a_pod_that_cannot_start_fails_its_run_with_the_cause(live, impatient):
    projects = {
        "image": {"pod": {"image": "localhost:1/absent:1"}},
        "volume": {"workspace": {"persistentVolumeClaim": {"claimName": "absent"}}},
        "account": {"pod": {"serviceAccountName": "nobody"}},
        "quota": {"pod": {"resources": {"requests": {"cpu": 3}}}},
    }
    live.apply(
        manifest("ResourceQuota", "cpu", spec={"hard": {"requests.cpu": 2}}),
        *(project(name, **spec) for name, spec in projects.items()),
        *(trigger(name, spec={"project": name}) for name in projects),
    )
    for name in projects:
        live.run_now(name)
    causes = {
        "image": "localhost:1/absent",
        "volume": '"absent" not found',
        "account": "nobody",
        "quota": "exceeded quota",
    }
    for name, cause in causes.items():
        run = live.last_run(name)
        assert (run["outcome"], run["reason"]) == ("Failed", "PodNotStarted")
        assert cause in run["summary"]


def test_an_evicted_run_fails_with_that_cause_and_its_cost(live, operator, model):
    steps = script(call("Glob", pattern="*"), {"sleep": 100, "say": "Late."})
    live.apply(trigger(run={"prompt": f"{live.name}\n{steps}", "tools": ["Glob"]}))
    live.run_now()
    eventually(lambda: len(model.requests(live.name)) == 2, 120)
    pod = live.all("pods")[0]["metadata"]["name"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    live.kubectl(
        "create", "--raw", f"/api/v1/namespaces/{live.name}/pods/{pod}/eviction", "-f", "-", given=json.dumps(eviction)
    )
    run = live.last_run()
    assert (run["outcome"], run["reason"], len(live.jobs())) == ("Failed", "Evicted", 1)
    assert 0 < run["costUsd"] < 5


def test_a_run_that_is_killed_for_memory_says_so(live, operator):
    # Many small ones, so that the kernel's victim is the runtime.
    hogs = "for n in $(seq 30); do python -c 'import time; x = b\"x\" * (40 << 20); time.sleep(60)' & done; wait"
    run = {"prompt": script(call("Bash", command=hogs)), "tools": ["Bash"]}
    live.apply(project(pod={"resources": {"limits": {"memory": "400Mi"}}}), trigger(run=run))
    last = live.run()
    assert (last["outcome"], last["reason"]) == ("Failed", "OOMKilled")


def test_a_run_that_stops_making_progress_is_ended(live, operator):
    live.apply(trigger(run={"prompt": script({"sleep": 100, "say": "Late."}), "idleTimeout": "8s"}))
    assert live.run()["reason"] == "NoProgress"
