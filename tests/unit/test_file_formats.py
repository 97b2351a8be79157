"""What the files of Paddock, Pinard and maiden mean."""

import json
from pathlib import Path

import pytest

from belfry.formats.manifests import trigger_manifest
from belfry.model.project import Inbox
from support.readings import only_fault, paddock, read, specs

CASES = Path(__file__).parents[1] / "cases/files"
ORDERS = Inbox(persistent_volume_claim="spool", dir="/var/spool/orders/", tools=["Read"])
DAILY = {"type": "schedule", "cron": "@daily"}
MAIDEN = {"project": "harbour", "enabled": True, "concurrency": {"policy": "queue", "group": "maiden"}}


def case(folder, **options):
    return read({path.name: path.read_bytes() for path in (CASES / folder).iterdir()}, **options)


def trigger(trigger=DAILY, **run):
    return {"trigger": trigger, "run": run if "promptFile" in run else {"prompt": "Go."} | run}


def hook(**capabilities):
    return paddock(hooks={"h": {"event": "onArchive", "prompt": "Go.", "capabilities": capabilities}})


def pinard(**fields):
    return read({"schedules.yaml": json.dumps({"schedules": {"s": {"cron": "0 2 * * *", "prompt": "Go."} | fields}})})


def test_the_paddock_case():
    reading = case("paddock")
    prompt = "Sort last night's issues. Leave $(HOME), {{ this }} and @/etc/hostname as they are."
    assert specs(reading) == {
        "morning-triage": {
            "project": "harbour",
            "enabled": True,
            "trigger": {"type": "schedule", "cron": "0 9 * * *"},
            "run": {"prompt": prompt, "tools": ["Read", "Grep"], "model": ""},
        },
        "Tidy_Up.v2": {
            "project": "harbour",
            "trigger": {"type": "event", "event": "onArchive"},
            "run": {"promptFile": "tidy.md", "promptsFrom": "files", "tools": ["Write"]},
        },
        "both-timers": None,
        "nightly-scan": {
            "project": "harbour",
            "enabled": True,
            "trigger": {"type": "schedule", "cron": "0 3 * * 7"},
            "run": {"prompt": "Look for advisories.", "session": "resume"},
        },
    }
    assert list(map(str, reading.faults)) == [
        "project.yaml:17: triggers.both-timers.trigger: a schedule needs exactly one of cron, interval and runAt",
        "project.yaml:22: schedules.morning-triage: is shadowed by the entry triggers.morning-triage at "
        "project.yaml:4; rename one of them",
    ]
    assert trigger_manifest(reading.entries[1], "harbour")["metadata"] == {
        "name": "tidy-up-v2-15e49b07",
        "annotations": {"belfry.dev/name": "Tidy_Up.v2"},
    }


def test_the_pinard_map_case():
    assert specs(case("pinard-map"))["nightly-sync"] == {
        "project": "atlas",
        "enabled": True,
        "trigger": {"type": "schedule", "cron": "0 2 * * *", "once": True, "catchUp": "latest"},
        "run": {"prompt": "Sync the catalogue."},
    }


def test_the_pinard_list_case():
    reading = case("pinard-list")
    enabled = {name: spec and spec["enabled"] for name, spec in specs(reading).items()}
    assert enabled == {"weekly-audit": True, "dormant": False, "friday-13th": None}
    assert only_fault(reading).startswith('schedules.yaml:4: schedules.friday-13th.cron: "0 9 13 * 5": Pinard needs')


def test_the_maiden_case():
    assert specs(case("maiden", inboxes={"orders": ORDERS})) == {
        "heartbeat": MAIDEN
        | {
            "trigger": {"type": "schedule", "interval": "300s", "catchUp": "none"},
            "run": {"prompt": "report what changed since the last look", "session": "resume"},
        },
        "inbox": MAIDEN | {"trigger": {"type": "channel", "inbox": "orders"}, "run": {"tools": ["Read"]}},
    }


@pytest.mark.parametrize(
    ("folder", "name", "when"),
    [
        ("paddock-schedules", "morning-triage", {"cron": "0 9 * * *"}),
        ("paddock-legacy", "nightly-scan", {"cron": "0 3 * * *"}),
        ("paddock-hooks", "tidy-up", {"event": "onArchive"}),
        ("pinard", "nightly-sync", {"cron": "0 2 * * *"}),
        ("maiden", "heartbeat", {"interval": "300s"}),
        ("maiden", "inbox", {"inbox": "/var/spool/my-agent-inbox"}),
    ],
)
def test_the_examples_of_the_manuals_load_enabled(folder, name, when):
    reading = case(f"manuals/{folder}")
    assert reading.faults == []
    assert specs(reading)[name]["enabled"]
    assert when.items() <= specs(reading)[name]["trigger"].items()


def test_our_own_fields_work_in_a_paddock_entry():
    entry = trigger(DAILY | {"timeZone": "Europe/Berlin"}, timeout="5m") | {"concurrency": {"group": "g"}}
    assert specs(paddock(triggers={"t": entry}))["t"] == entry | {"project": "harbour"}


def test_a_macro_may_have_any_case_and_an_empty_field_is_unset():
    entry = trigger({"type": "schedule", "cron": "@Daily", "interval": None})
    assert specs(paddock(triggers={"t": entry}))["t"]["trigger"] == DAILY


@pytest.mark.parametrize(
    ("entry", "fault"),
    [
        (trigger(tool=["Read"]), 'run.tool: unknown key; did you mean "tools"?'),
        (trigger(max_turns=3), 'run.max_turns: unknown key; did you mean "maxTurns"?'),
        (trigger() | {"tools": ["Read"]}, "tools: unknown key here; it belongs under run"),
        (trigger(deniedTools=["Bash"]), "run.deniedTools: unknown key"),
        (trigger(tools=None), "run.tools: has no value; it takes a list"),
        (trigger(tools="Read"), 'run.tools: takes a list, not "Read"; put it in brackets'),
        (trigger(tools=["Read", "bash"]), 'run.tools[1]: unknown tool "bash"; did you mean "Bash"?'),
        (trigger(maxTurns="3"), 'run.maxTurns: takes a whole number, not "3"; drop the quotes'),
        (trigger(session="old"), 'run.session: takes "new" or "resume", not "old"'),
        (trigger(promptFile="../x.md"), 'run.promptFile: "../x.md" leads out'),
        (trigger() | {"project": "other"}, 'project: is "other", but this file belongs to "harbour"'),
        (trigger(DAILY | {"on": "onArchive"}), "trigger.on: belongs to type event"),
        ({"trigger": DAILY}, "run: is missing"),
    ],
)
def test_a_bad_entry_holds_its_name_and_the_others_load(entry, fault):
    reading = paddock(triggers={"bad": entry, "good": trigger()})
    assert f"triggers.bad.{fault}" in only_fault(reading)
    assert [(entry.name, bool(entry.spec), len(entry.faults)) for entry in reading.entries] == [
        ("bad", False, 1),
        ("good", True, 0),
    ]


@pytest.mark.parametrize(
    ("key", "value", "reaches_scoped"),
    [
        ("model", "opus", True),
        ("maxSpawnDepth", 2, True),
        ("maxTurns", 10, True),
        ("maxTurns", 200, False),
        ("permissionMode", "plan", True),
        ("permissionMode", "bypassPermissions", False),
    ],
)
def test_a_default_never_widens_a_scoped_trigger(key, value, reaches_scoped):
    entries = {
        "keeper": trigger(model=""),
        "scoped": trigger(tools=["Read"]),
        "toolless": trigger({"type": "event", "on": "onArchive"}),
    }
    got = [spec["run"].get(key) for spec in specs(paddock(triggers=entries, **{key: value})).values()]
    assert got == [value] + [value if reaches_scoped else None] * 2


def test_a_bad_default_is_told_once_and_spares_entries_with_their_own():
    reading = paddock(maxTurns="many", triggers={"a": trigger(), "b": trigger(), "own": trigger(maxTurns=5)})
    assert only_fault(reading) == 'project.yaml:2: maxTurns: takes a whole number, not "many"'
    assert [bool(entry.spec) for entry in reading.entries] == [False, False, True]


@pytest.mark.parametrize(
    ("allowed", "denied", "left"),
    [
        (["Read", "Write"], ["Write"], ["Read"]),
        (["Read", "Agent"], ["Task"], ["Read"]),
        (["Task"], ["Agent"], []),
        (["Read", "Bash", "Monitor"], ["Bash", "Monitor"], ["Read"]),
        (["Read"], ["Bash(rm:*)", "mcp__github__*"], ["Read"]),
        (["Read", "mcp__playwright__*"], ["mcp__playwright__*"], ["Read"]),
    ],
)
def test_denied_tools_are_subtracted(allowed, denied, left):
    assert specs(hook(allowedTools=allowed, deniedTools=denied))["h"]["run"]["tools"] == left


@pytest.mark.parametrize(
    ("allowed", "denied", "cause"),
    [
        (["Bash"], "Bash(rm:*)", "while Bash can"),
        (["Bash", "Monitor"], "Bash", "while Monitor can"),
        (["Grep"], "Read(.env)", "while Grep can"),
        (["mcp__playwright__*"], "mcp__playwright__click", "while mcp__playwright__* can"),
        (["Bash"], "bash", 'did you mean "Bash"?'),
        (None, "Bash", "nothing to be subtracted from"),
    ],
)
def test_a_denial_that_would_not_hold_keeps_the_hook_from_loading(allowed, denied, cause):
    reading = hook(deniedTools=[denied], **({"allowedTools": allowed} if allowed else {}))
    assert "hooks.h.capabilities.deniedTools" in only_fault(reading)
    assert cause in only_fault(reading)
    assert specs(reading) == {"h": None}


def test_faults_of_legacy_entries_are_in_their_own_terms():
    assert "hooks.h.capabilities.allowedTools[0]: unknown" in only_fault(hook(allowedTools=["read"]))
    schedule = {"type": "cron", "cron": "0 0 31 4 *", "prompt": "Go."}
    assert 'schedules.s.cron: "0 0 31 4 *" never occurs' in only_fault(paddock(schedules={"s": schedule}))
    assert "schedules.s.interval: is missing" in only_fault(paddock(schedules={"s": schedule | {"type": "interval"}}))


def test_a_legacy_prompt_file_is_in_its_blocks_folder_and_has_no_fallback():
    reading = paddock(
        schedules={"s": {"type": "interval", "interval": "1h", "promptFile": "s.md"}},
        hooks={"h": {"event": "onArchive", "promptFile": "h.md", "prompt": "Else this."}},
    )
    assert [(spec["enabled"], spec["run"]) for spec in specs(reading).values()] == [
        (True, {"promptFile": "s.md", "promptDir": "schedules"}),
        (False, {"promptFile": "h.md", "promptDir": "hooks"}),
    ]
    assert "hooks.h.prompt" in [note.path for note in reading.notes]


@pytest.mark.parametrize(
    ("content", "cause"), [("x" * 140_000, "the limit is 131,072"), (" ", "empty"), (b"\xff", "UTF")]
)
def test_a_prompt_key_is_checked_only_for_the_entries_that_use_it(content, cause):
    entries = {"user": trigger(promptFile="p.md"), "other": trigger()}
    reading = read({"project.yaml": json.dumps({"triggers": entries}), "p.md": content, "unused.md": ""})
    assert 'triggers.user.run.promptFile: "p.md"' in only_fault(reading)
    assert cause in only_fault(reading)


def test_a_prompt_key_in_another_case_is_pointed_out():
    reading = read({"project.yaml": json.dumps({"triggers": {"t": trigger(promptFile="P.md")}}), "p.md": "Go."})
    assert specs(reading)["t"]["run"] == {"promptFile": "P.md"}
    assert 'not from the "p.md"' in reading.notes[0].cause


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"command": "make sync"}, "command: cannot be honoured"),
        ({"cron": "0 9 1-31 * 5"}, "both day fields"),
        ({"cron": "0 9 */2 * 5"}, "both day fields"),
        ({"cron": "0 9"}, "cron has 5 fields"),
        ({"project": "My_Vigne"}, 'project: "My_Vigne" is not a Kubernetes name'),
        ({"name": "other"}, "name: differs"),
    ],
)
def test_pinard_entries_that_are_refused(fields, fault):
    assert fault in only_fault(pinard(**fields))


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        ({"poll_repo": "a/b"}, "poll_repo: has no effect"),
        ({"prompt": ""}, "has no prompt"),
        ({"cron": "@daily"}, 'never matches "@daily"'),
        ({"cron": "0 9 * * mon"}, 'never matches "mon"'),
        ({"cron": "0 9-17/2 * * *"}, 'never matches "9-17/2"'),
        ({"cron": "0 9 * * 7"}, "7 as Sunday"),
        ({"cron": "0 9 * * 5-7"}, "7 as Sunday"),
    ],
)
def test_pinard_entries_that_load_with_a_note(fields, note):
    reading = pinard(**fields)
    assert reading.faults == []
    assert [note in str(finding) for finding in reading.notes] == [True]


@pytest.mark.parametrize("cron", ["*/5 9-17 * * 0-7", "5/15 * */2 * *", "0 0 * * 0,7"])
def test_cron_that_means_the_same_to_pinard_passes_in_silence(cron):
    reading = pinard(cron=cron, command="", enabled="no")
    assert (reading.faults, reading.notes, specs(reading)["s"]["enabled"]) == ([], [], False)


def test_a_pinard_item_without_a_name_stops_pruning_and_the_others_load():
    reading = read({"schedules.yaml": "schedules:\n- {name: a, cron: 0 2 * * *, prompt: Go.}\n- cron: 0 3 * * *\n"})
    assert only_fault(reading).startswith("schedules.yaml:3: schedules[1].name:")
    assert (list(specs(reading)), reading.unreadable) == (["a"], {"schedules.yaml"})


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('prompt = """\nevery_seconds = 1\n"""\nevery_seconds = 0', "4: every_seconds: should be greater"),
        ('prompt = "Go."\nevery_seconds = "5"', "2: every_seconds: takes a whole number"),
        ('prompt = "Go."\nevery_seconds = 5\ncron = "x"', "3: cron: unknown key"),
        ('kind = "slack"\ndir = "/in"', '1: kind: takes "file-drop", not "slack"'),
        ('every_seconds = 5\nprompt = " "', "2: prompt: is empty"),
    ],
)
def test_maiden_faults_have_their_line(text, fault):
    assert only_fault(read({"m.toml": text})).startswith(f"m.toml:{fault}")


def test_a_channel_needs_exactly_one_inbox_for_its_tools():
    assert "no inbox with the dir" in case("maiden").notes[0].cause
    assert '"a" and "b"' in only_fault(case("maiden", inboxes={"a": ORDERS, "b": ORDERS}))
