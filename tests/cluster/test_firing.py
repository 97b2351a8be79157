from datetime import timedelta
from itertools import pairwise

from support.kube import eventually, manifest, moment, project, trigger

ALLOW = {"concurrency": {"policy": "allow"}}


def test_each_slot_gets_a_job_that_its_trigger_owns(ns, operator):
    ns.apply(trigger(interval="2s", spec=ALLOW, metadata={"labels": {"team": "a"}}))
    eventually(lambda: len(ns.jobs()) >= 3)
    assert {later - earlier for earlier, later in pairwise(ns.slots())} == {timedelta(seconds=2)}
    for job in ns.jobs():
        metadata = job["metadata"]
        assert moment(metadata["creationTimestamp"]) >= moment(metadata["annotations"]["belfry.dev/scheduled-at"])
        assert [(owner["kind"], owner["name"]) for owner in metadata["ownerReferences"]] == [("Trigger", "probe")]
        assert "team" not in metadata["labels"]
    assert eventually(lambda: ns.events("Fired"))[0]["involvedObject"]["name"] == "probe"


def test_a_slot_is_skipped_on_record_while_a_run_is_going_and_a_deleted_job_is_lost(ns, operator):
    ns.apply(trigger(interval="1s"))
    assert eventually(lambda: ns.status()["lastSkip"])["reason"] == "PreviousRunActive"
    eventually(lambda: ns.events("Skipped"))
    (first,) = (job["metadata"]["name"] for job in ns.jobs())
    ns.kubectl("delete", "job", first)
    run = ns.last_run()
    assert (run["job"], run["outcome"]) == (first, "Lost")
    assert eventually(ns.jobs)[0]["metadata"]["name"] != first


def test_a_full_project_holds_fires_back_and_serves_the_longest_waiting(ns, operator):
    names = [f"t{number}" for number in range(6)]
    ns.apply(project(limits={"maxConcurrentRuns": 2}), *(trigger(name, interval="2s") for name in names))
    eventually(lambda: sum("waiting" in ns.status(name) for name in names) == 4)
    served = set()
    for _ in range(3):
        eventually(lambda: len(ns.all("jobs")) >= 2)
        jobs = ns.all("jobs")
        assert len(jobs) == 2
        served |= {job["metadata"]["labels"]["belfry.dev/trigger"] for job in jobs}
        ns.kubectl("delete", "jobs", *(job["metadata"]["name"] for job in jobs))
    assert served == set(names)


def test_a_refused_job_shows_its_cause_and_starts_once_it_may(ns, operator):
    ns.apply(manifest("ResourceQuota", "jobs", spec={"hard": {"count/jobs.batch": 0}}), trigger(interval="2s"))
    eventually(lambda: "exceeded quota" in ns.status()["waiting"]["message"])
    ns.kubectl("delete", "quota", "jobs")
    eventually(lambda: ns.status()["active"] and "waiting" not in ns.status())


def test_the_longest_name_fires(ns, operator):
    name = "a" * 39 + "." + "b" * 213
    ns.apply(trigger(name, interval="1s"))
    assert len(eventually(lambda: ns.status(name)["active"])[0]["job"]) <= 63
    eventually(lambda: ns.events("Fired"))


def test_an_odd_job_harms_nothing(ns, operator):
    ns.apply(trigger(interval="1s", spec=ALLOW))
    job = eventually(ns.jobs)[0]["metadata"]["name"]
    operator.kill()
    ns.kubectl("annotate", "--overwrite", "job", job, "belfry.dev/scheduled-at=2027-03-01T09:00")
    before = len(ns.jobs())
    operator.start()
    eventually(lambda: len(ns.jobs()) > before)
