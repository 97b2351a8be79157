import subprocess
import time

import pytest
import yaml

from support.kube import ROOT, config_map, eventually, project, trigger
from support.model import user_texts

CASES = ROOT / "tests/cases/files"


def folder(name):
    return {path.name: path.read_text() for path in (CASES / name).iterdir()}


def paddock(**intervals):
    entries = {name: trigger(interval=interval)["spec"] for name, interval in intervals.items()}
    return {"project.yaml": yaml.safe_dump({"triggers": entries})}


def by_entry(ns):
    return {each["metadata"]["annotations"]["belfry.dev/name"]: each for each in ns.all("triggers")}


def told(ns, text):
    return eventually(lambda: [event["message"] for event in ns.events("NotLoaded") if text in event["message"]])[0]


def test_paddocks_file(live, operator, model):
    live.apply(config_map(folder("paddock")))
    assert live.armed("morning-triage")["tools"] == ["Read", "Grep"]
    assert "Bash" in live.armed("nightly-scan")["tools"]
    entries = eventually(lambda: len(found := by_entry(live)) == 3 and found)
    assert entries["nightly-scan"]["spec"]["run"]["session"] == "resume"
    hook = entries["Tidy_Up.v2"]
    assert (hook["spec"]["trigger"]["event"], hook["spec"].get("enabled", False)) == ("onArchive", False)
    assert "project.yaml:17" in told(live, "both-timers")
    assert "shadowed" in told(live, "schedules.morning-triage")
    assert "both-timers" in live.kubectl("describe", "configmap", "files")

    assert live.run("morning-triage")["outcome"] == live.run(hook["metadata"]["name"])["outcome"] == "Succeeded"
    prompt = "Sort last night's issues. Leave $(HOME), {{ this }} and @/etc/hostname as they are."
    assert prompt in user_texts(model.requests("@/etc/hostname")[-1])
    assert (CASES / "paddock/tidy.md").read_text() in user_texts(model.requests("CHANGELOG.md")[-1])


def test_pinards_and_maidens_files(ns, operator):
    inbox = {"persistentVolumeClaim": "orders", "dir": "/var/spool/orders", "tools": ["Read"]}
    ns.apply(
        project("atlas", inboxes={"orders": inbox}),
        *(config_map(folder(name), name, "atlas") for name in ("pinard-map", "pinard-list", "maiden")),
    )
    for name in ("nightly-sync", "weekly-audit", "heartbeat"):
        ns.armed(name)
    specs = {name: each["spec"] for name, each in by_entry(ns).items()}
    assert specs.keys() == {"nightly-sync", "weekly-audit", "dormant", "heartbeat", "inbox"}
    assert (specs["nightly-sync"]["project"], specs["nightly-sync"]["trigger"]["once"]) == ("atlas", True)
    assert eventually(lambda: ns.condition("Armed", "dormant"))["reason"] == "Disabled"
    assert "day" in told(ns, "friday-13th")
    assert (ns.status("heartbeat")["schedule"], specs["heartbeat"]["trigger"]["catchUp"]) == ("every 5m", "none")
    assert specs["heartbeat"]["concurrency"] == specs["inbox"]["concurrency"] == {"policy": "queue", "group": "maiden"}
    assert specs["inbox"]["trigger"]["inbox"] == "orders"
    assert eventually(lambda: ns.status("inbox")["tools"]) == ["Read"]


def test_edits_touch_only_their_entry_and_a_typo_ends_no_run(ns, network):
    ns.apply(config_map(paddock(kept="1h", edited="1h", dropped="1h", busy="1s")))
    cursor = ns.armed("kept")["cursor"]
    (run,) = eventually(lambda: ns.status("busy")["active"])
    ns.armed("edited"), ns.armed("dropped")
    network.requests.clear()
    ns.apply(config_map(paddock(kept="1h", edited="2h", busy="1 fortnight")))
    eventually(lambda: ns.status("edited")["schedule"] == "every 2h" and not ns.get("triggers", "dropped"))
    assert "triggers.busy.trigger.interval" in eventually(lambda: ns.condition("Stalled", "busy"))["message"]
    ns.apply(config_map({"project.yaml": "triggers: [unclosed"}))
    told(ns, "project.yaml:")
    assert not [path for _, path in network.writes() if "/triggers/kept" in path]
    ns.apply(config_map(paddock(kept="1h", edited="2h", busy="1s")))
    assert (ns.armed("busy")["active"], ns.armed("kept")["cursor"]) == ([run], cursor)


def test_a_hand_edit_is_put_back_but_a_pause_stays(ns, operator):
    ns.apply(config_map(paddock(probe="1h")))
    ns.armed()
    spec = ns.get("triggers", "probe")["spec"]
    ns.annotate("probe", paused="true")
    ns.patch("probe", run={"tools": ["Bash"]}, concurrency={"group": "g"})
    eventually(lambda: ns.get("triggers", "probe")["spec"] == spec and ns.condition("Armed")["reason"] == "Paused")
    ns.kubectl("label", "configmap", "files", "belfry.dev/project-")
    eventually(lambda: ns.all("triggers") == [])


def test_the_first_source_keeps_a_name(ns, operator):
    ns.apply(trigger("manual", interval="9h"), config_map(paddock(shared="1h"), "zebra"))
    uid = eventually(lambda: ns.get("triggers", "shared"))["metadata"]["uid"]
    ns.apply(config_map(paddock(shared="2h", manual="2h"), "aardvark"))
    assert 'ConfigMap "zebra"' in told(ns, '"shared" is taken')
    told(ns, '"manual" is taken')
    assert (ns.armed("shared")["schedule"], ns.armed("manual")["schedule"]) == ("every 1h", "every 9h")
    ns.apply(config_map(paddock(other="1h"), "zebra"))
    eventually(lambda: ns.status("shared")["schedule"] == "every 2h")
    assert ns.get("triggers", "shared")["metadata"]["uid"] == uid


@pytest.fixture
def kustomize(ns, tmp_path):
    generator = {"name": "files", "files": ["project.yaml"], "options": {"labels": {"belfry.dev/project": "default"}}}
    (tmp_path / "kustomization.yaml").write_text(
        yaml.safe_dump({"configMapGenerator": [generator], "resources": ["t.yaml"]})
    )
    (tmp_path / "t.yaml").write_text(yaml.safe_dump(trigger("direct")))

    def apply(files):
        (tmp_path / "project.yaml").write_text(files["project.yaml"])
        built = subprocess.check_output(["kubectl", "kustomize", tmp_path], text=True)
        ns.kubectl("apply", "--server-side", "-f", "-", given=built)
        return next(each["metadata"]["name"] for each in yaml.safe_load_all(built) if each["kind"] == "ConfigMap")

    return apply


def test_applying_twice_changes_nothing_and_a_new_hash_takes_over(ns, operator, kustomize):
    old = kustomize(paddock(probe="1h", dropped="1h"))
    cursor = ns.armed()["cursor"]
    ns.armed("dropped"), ns.armed("direct")
    before = ns.all("triggers")
    kustomize(paddock(probe="1h", dropped="1h"))
    time.sleep(1)
    assert ns.all("triggers") == before

    uid = ns.get("triggers", "probe")["metadata"]["uid"]
    new = kustomize(paddock(probe="1h", added="1h"))
    ns.armed("added")
    eventually(lambda: ns.get("triggers", "probe")["metadata"]["ownerReferences"][0]["name"] == new)
    eventually(lambda: not ns.get("triggers", "dropped") and ns.events("Superseded"))
    ns.kubectl("delete", "configmap", old)
    time.sleep(1)
    assert (ns.get("triggers", "probe")["metadata"]["uid"], ns.status()["cursor"]) == (uid, cursor)
    assert ns.all("jobs") == ns.events("NotLoaded") == []


@pytest.mark.parametrize(
    ("manual", "armed", "others"),
    [
        ("paddock-schedules", "morning-triage", 0),
        ("paddock-legacy", "nightly-scan", 0),
        ("pinard", "nightly-sync", 0),
        ("maiden", "heartbeat", 1),
    ],
)
def test_the_examples_of_the_manuals(ns, operator, manual, armed, others):
    ns.apply(config_map(folder(f"manuals/{manual}")))
    ns.armed(armed)
    assert eventually(lambda: ns.events("Loaded"))[0]["message"] == f"Triggers: {1 + others}. Faults: 0."


def test_the_hook_and_the_schedules_that_the_manuals_describe_in_prose(ns, operator):
    ns.apply(config_map(folder("manuals/paddock-hooks")))
    ns.kubectl("apply", "-f", CASES / "manuals/codumentor/manifests.yaml")
    assert eventually(lambda: ns.events("Loaded"))[0]["message"].endswith("Faults: 0.")
    eventually(lambda: all(each["status"]["schedule"] for each in ns.all("triggers")))
