from support.history import stored
from support.kube import eventually, project, trigger
from support.model import offered, user_texts
from support.script import call, script


def test_one_agent_follows_up_on_another_and_is_told_its_answer(live, operator, model):
    live.apply(
        trigger("first", run={"prompt": script({"say": f"Found {live.name}-needle."}), "tools": ["Read"]}),
        trigger("then", type="event", event="onRunSucceeded", of="first", run={"prompt": f"Check {live.name}-then."}),
        trigger("else", type="event", event="onRunFailed", of="first"),
    )
    live.armed("then"), live.armed("else")
    live.run_now("first")
    assert live.last_run("then")["outcome"] == "Succeeded"
    (request,) = model.requests(f"{live.name}-then")
    prompt = next(text for text in user_texts(request) if text.startswith("Check"))
    assert f"Found {live.name}-needle." in prompt.partition('source="onRunSucceeded">')[2]
    assert offered(request) == []
    operator.kill()
    operator.start()
    live.apply(trigger("late", type="event", event="onRunSucceeded", of="first"))
    live.armed("late")
    assert [len(live.jobs(name)) for name in ("then", "else", "late")] == [1, 0, 0]


def test_depth_ends_a_loop(ns, operator):
    ns.apply(trigger(type="event", event="onRunFailed", of="probe"))
    ns.armed()
    ns.run_now()
    for _ in range(9):
        (job,) = eventually(ns.jobs)
        ns.kubectl("delete", "job", job["metadata"]["name"])
    assert eventually(lambda: ns.status()["lastSkip"])["reason"] == "TooDeep"
    runs = eventually(lambda: len(found := stored(operator, "runs", ns.name, "default").items) == 10 and found)
    assert sorted(run.depth or 0 for run in runs) == list(range(10))
    assert ns.jobs() == []


def test_kubectl_may_send_on_as_true(ns, operator):
    hook = "{enabled: true, trigger: {type: event, on: onArchive}, run: {prompt: Tidy.}}"
    ns.kubectl(
        "apply",
        "-f",
        "-",
        given=f"apiVersion: belfry.dev/v1alpha1\nkind: Trigger\nmetadata: {{name: probe}}\nspec: {hook}",
    )
    assert ns.armed()["schedule"] == "event onArchive"


def test_the_curator_writes_the_files_after_a_run_and_then_pauses(live, operator, model, claim):
    sweep = call("Write", file_path="/workspace/.paddock/hooks/sweep.md", content=f"Mention {live.name}.")
    answer = script({"say": "<<<OVERVIEW>>>\nAll is well.\n<<<CHANGELOG>>>\n## 2027-03-01\nBegan.\n<<<END>>>"})
    live.apply(
        project(workspace={"persistentVolumeClaim": claim}),
        trigger("work", run={"prompt": script(sweep, {"say": "Did the work."})}),
        trigger("curator", type="event", event="afterTurn", run={"prompt": f"Be brief.\n{answer}"}),
    )
    live.armed("curator")
    live.run("work")
    assert live.last_run("curator")["summary"] == "Wrote OVERVIEW.md. Wrote CHANGELOG.md."
    request = model.requests(f"Mention+{live.name}")[-1]
    assert (offered(request), "haiku" in request["body"]["model"]) == ([], True)
    assert "Did the work." in "".join(user_texts(request))

    live.patch("work", run={"prompt": script(call("Bash", command="cat OVERVIEW.md"))})
    assert "All is well." in live.run("work")["summary"]
    assert eventually(lambda: live.status("curator")["waiting"])["reason"] == "CuratorPause"
    assert len(live.jobs("curator")) == 1
