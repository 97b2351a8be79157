from datetime import timedelta

import pytest

from belfry.core.pod_states import Pod, Trouble
from belfry.model.run import Report, Statement, Usage
from support.kube import trigger
from support.simulation import Simulation, at

STATEMENT = Statement(cost_usd=0.25, usage=Usage(output_tokens=9))
RUNNING = {"running": {}}


def ended(message=None, **more):
    times = {"startedAt": "2027-03-01T09:00:01Z", "finishedAt": "2027-03-01T09:00:10Z"}
    return {"terminated": {"exitCode": 0, "message": message.model_dump_json() if message else "", **times, **more}}


def pod(status=None, metadata=None, **containers):
    labels = {"belfry.dev/trigger-uid": "u-1"}
    states = [{"name": name, "state": state} for name, state in containers.items()]
    known = {"name": "p", "labels": labels, "creationTimestamp": "2027-03-01T09:00:00Z"}
    return Pod.read({"metadata": known | (metadata or {}), "status": {"containerStatuses": states} | (status or {})})


def with_pod(shown):
    simulation = Simulation(trigger())
    simulation.start_timeout = timedelta(minutes=5)
    (name,) = simulation.run_until("09:00:01").jobs
    if shown:
        simulation.pods[name] = shown
    return simulation, name


def unscheduled(message):
    return pod(
        {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}]}
    )


@pytest.mark.parametrize(
    ("shown", "deadline", "cause"),
    [
        (
            pod(agent={"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}),
            "09:00:30",
            "no such image",
        ),
        (unscheduled('persistentvolumeclaim "x" not found'), "09:00:30", '"x" not found'),
        (unscheduled("Insufficient cpu"), "09:05:00", "Insufficient cpu"),
        (None, "09:05:00", "did not start within 5m"),
        (pod(agent=RUNNING, gateway=ended(exitCode=137, reason="OOMKilled")), "09:00:30", "gateway ran out of memory"),
    ],
)
def test_a_run_that_gets_nowhere_is_stopped_with_its_cause(shown, deadline, cause):
    simulation, name = with_pod(shown)
    assert simulation.look(at(deadline) - timedelta(seconds=1)).jobs[name].stopped is None
    assert cause in simulation.run_until(deadline).jobs[name].stopped.summary


def test_a_quota_is_found_in_events():
    simulation, name = with_pod(None)
    assert simulation.run_until("09:00:31").plan.needs_warnings
    simulation.warnings = {name: Trouble("FailedCreate", "exceeded quota")}
    assert simulation.look().jobs[name].stopped.summary == "FailedCreate: exceeded quota"


def test_a_pod_that_runs_is_left_alone_unless_its_node_has_gone():
    simulation, name = with_pod(pod(agent=RUNNING, gateway=RUNNING))
    assert simulation.run_until("09:20").jobs[name].stopped is None
    simulation.pods[name] = pod(metadata={"deletionTimestamp": "2027-03-01T09:20:30Z"}, agent=RUNNING, gateway=RUNNING)
    assert simulation.run_until("09:22").status.last_run.reason == "NodeLost"


def test_an_evicted_run_has_failed_and_was_not_cancelled():
    evicted = {"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}]}
    report = pod(evicted, agent=ended(Report(outcome="Cancelled")), gateway=ended(STATEMENT)).ending.report
    assert (report.outcome, report.reason, report.cost_usd) == ("Failed", "Evicted", 0.25)


def test_the_gateway_has_the_last_word_and_the_run_is_not_over_before_it():
    agent = ended(Report(outcome="Succeeded", cost_usd=-100))
    assert pod(agent=agent, gateway=RUNNING).ending is None
    assert pod(agent=agent, gateway=ended(STATEMENT)).ending.report.cost_usd == 0.25
    assert pod(agent=agent, gateway=ended()).ending.report.cost_usd is None
    capped = STATEMENT.model_copy(update={"verdict": Report(outcome="Failed", reason="CostLimit")})
    assert pod(agent=agent, gateway=ended(capped)).ending.report.reason == "CostLimit"


def test_a_pod_that_had_started_and_vanishes_is_not_taken_for_one_that_never_did():
    simulation, name = with_pod(pod(agent=RUNNING, gateway=RUNNING))
    simulation.run_until("09:20").pods.clear()
    assert simulation.look().jobs[name].stopped is None


def test_a_slow_start_is_not_blamed_on_a_warning_that_is_past():
    simulation, name = with_pod(pod({"conditions": [{"type": "PodReadyToStartContainers", "status": "True"}]}))
    simulation.warnings = {"p": Trouble("FailedMount", "failed to sync cache")}
    assert simulation.run_until("09:04").jobs[name].stopped is None


def test_the_time_to_start_begins_anew_after_the_checkout():
    simulation, name = with_pod(pod(checkout=ended(finishedAt="2027-03-01T09:05:30Z")))
    assert simulation.look("09:05:31").jobs[name].stopped is None
