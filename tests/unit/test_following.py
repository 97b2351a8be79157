from dataclasses import replace

from belfry.core.pod_states import Pod
from support.kube import trigger
from support.simulation import Simulation, at


def running():
    simulation = Simulation(trigger()).run_until("09:10")
    return simulation, next(iter(simulation.jobs))


def test_a_report_becomes_the_last_run_and_a_failure_leaves_ready_alone():
    simulation, job = running()
    run = simulation.finish("Failed", reason="ModelError", summary="401", cost_usd=0.5).look().status.last_run
    assert (run.job, run.outcome, run.reason, run.cost_usd) == (job, "Failed", "ModelError", 0.5)
    assert (simulation.status.active, simulation.condition("Ready").status) == (None, "True")


def test_a_run_that_began_and_ended_unseen_is_recorded():
    simulation = Simulation(trigger()).look().look("09:00", crash=True).finish().restart("09:30")
    assert (simulation.status.last_run.outcome, simulation.fired) == ("Succeeded", [at("09:00")])


def test_a_deleted_job_is_lost_only_once_its_pod_has_gone():
    simulation, job = running()
    simulation.jobs.clear()
    simulation.pods[job] = Pod("pod", job, "u-1", None)
    assert simulation.look().status.active
    simulation.pods.clear()
    assert simulation.look().status.last_run.outcome == "Lost"


def test_a_finished_job_waits_a_moment_for_its_pods_report():
    simulation, job = running()
    simulation.finish(summary="from the Job")
    simulation.pods[job] = replace(simulation.pods[job], ending=None)
    assert simulation.look().status.last_run is None
    assert simulation.run_until("09:11").status.last_run.summary == "from the Job"


def test_old_jobs_are_pruned_but_not_before_the_stored_status_has_passed_them():
    simulation = Simulation(trigger()).look()
    simulation.runs_end_at_once = True
    for hour in range(10, 16):
        simulation.look(f"{hour}:00", crash=True)
    assert len(simulation.jobs) == 6
    assert [job.slot for job in simulation.look().jobs.values()] == [at("13:00"), at("14:00"), at("15:00")]
