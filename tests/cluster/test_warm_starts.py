"""Held runs in real pods."""

import json
import os

from support.git_servers import READ_TOKEN, HttpsGitServer, Repository
from support.kube import eventually, manifest, moment, project, secret, sleep_until, soon, trigger
from support.model import DUMMY_KEY, user_texts
from support.script import script
from support.searching import CONTROL, search_for, tool_results

# For the pods to start, on a busy machine too.
AHEAD_SECONDS = 35


def warm(name, due, spec=None, **run):
    return trigger(name, runAt=due, run={"warmUp": "2m", "tools": ["Read"]} | run, spec=spec)


def holding(live, count):
    """The Jobs' names, once that many are held and their agents run."""

    def jobs():
        held = {
            job["metadata"]["name"] for job in live.all("jobs") if "belfry.dev/held" in job["metadata"]["annotations"]
        }
        running = {
            pod["metadata"]["labels"]["job-name"] for pod in live.all("pods") if pod["status"]["phase"] == "Running"
        }
        return len(held & running) == count and held

    return eventually(jobs)


def test_a_warm_run_starts_at_its_slot_with_what_is_there_by_then(live, operator, model, tmp_path):
    def prompts(text):
        return manifest("ConfigMap", "prompts", data={"task.md": f"{live.name}-{text}"})

    repository = Repository(tmp_path)
    repository.commit({".paddock/triggers/task.md": f"{live.name}-stale"})
    with HttpsGitServer(repository, os.environ["CLUSTER_HOST_IP"]) as server:
        due = soon(AHEAD_SECONDS)
        live.apply(
            secret("read", **{"token": READ_TOKEN, "ca.crt": server.certificate}),
            project(),
            project("shop", workspace={"git": {"url": server.url, "secretName": "read"}}, pod={"env": [CONTROL]}),
            prompts("stale"),
            warm("map", due, promptFile="task.md", promptsFrom="prompts"),
            warm("git", due, {"project": "shop"}, promptFile="task.md", tools=["Bash"]),
        )
        held = holding(live, 2)
        live.apply(prompts("map"))
        search = script(search_for(DUMMY_KEY, READ_TOKEN, f"x-access-token:{READ_TOKEN}"))
        repository.commit({".paddock/triggers/task.md": f"{live.name}-git\n{search}"})
        runs = [live.last_run(name) for name in ("map", "git")]
    assert {(run["job"], run["outcome"]) for run in runs} == {(job, "Succeeded") for job in held}, runs
    (from_map,), (from_git, searched) = (model.requests(f"{live.name}-{name}") for name in ("map", "git"))
    delays = [request["time"] - moment(due).timestamp() for request in (from_map, from_git)]
    print("seconds from the slot to the model:", delays)
    assert min(delays) >= 0
    assert tool_results(searched) == ["found: control"]
    assert model.requests(f"{live.name}-stale") == []
    assert len(live.all("jobs")) == 2


def test_a_resumed_warm_run_sees_the_run_that_ended_during_its_hold(live, operator, model):
    prompt = f"{live.name}\n" + script({"say": "Said before."})
    live.apply(warm("probe", soon(AHEAD_SECONDS + 10), prompt=prompt, session="resume"))
    (held,) = holding(live, 1)
    assert live.run()["job"] != held
    eventually(lambda: live.status()["lastRun"]["job"] == held)
    _, second = model.requests(live.name)
    assert user_texts(second).count(prompt) == 2
    assert any(m["role"] == "assistant" and "Said before." in json.dumps(m) for m in second["body"]["messages"])


def test_a_change_in_the_window_cancels_the_held_run(live, operator, model):
    due = soon(75)
    live.apply(*(warm(name, due, prompt=live.name) for name in ("disabled", "edited", "paused", "deleted")))
    holding(live, 4)
    live.patch("disabled", enabled=False)
    live.patch("edited", run={"warmUp": None})
    live.annotate("paused", paused="true")
    live.kubectl("delete", "btrig", "deleted")
    eventually(lambda: not live.all("jobs") and not live.all("pods"))
    assert model.requests(live.name) == []
    assert not any("lastRun" in live.status(name) for name in ("disabled", "edited", "paused"))


def test_a_held_run_waits_for_an_operator_that_was_killed(live, operator, model):
    due = soon(AHEAD_SECONDS - 5)
    live.apply(warm("probe", due, prompt=live.name))
    (held,) = holding(live, 1)
    operator.kill()
    sleep_until(moment(due), plus=1)
    assert model.requests(live.name) == []
    operator.start()
    run = live.last_run()
    assert (run["job"], run["outcome"]) == (held, "Succeeded")
    assert (len(model.requests(live.name)), len(live.jobs())) == (1, 1)
