"""Keys, names, the traps of YAML and TOML, and the limits."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from belfry.core.checks import spec_problems
from belfry.formats.object_names import is_object_name, object_name
from support.readings import only_fault, read, specs

CASES = Path(__file__).parents[1] / "cases/files"
CLEAN = """\
triggers:
  t:
    trigger:
      type: schedule
      cron: "0 9 * * *"
    run:
      prompt: |
        Go.
        Then stop.
    enabled: true
"""
CRON = 'cron: "0 9 * * *"'
ENTRY = "{trigger: {type: schedule, interval: 1h}, run: {prompt: Go.}}"
TOML = 'prompt = "Go."\nevery_seconds = 5\n'
LAUGHS = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
CHAIN = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 99))


def project(text):
    return read({"project.yaml": text})


def entries(count):
    return "triggers:\n" + "".join(f"  t{number}: {ENTRY}\n" for number in range(count))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-8-sig"),
        f"# first\n%YAML 1.2\n---\n{CLEAN}# last\n---\n",
        CLEAN.replace(CRON, "cron: 0 9 * * *\t# bare"),
        CLEAN.replace(CRON, "cron: !!str 0 9 * * *"),
        'x-nine: &nine "0 9 * * *"\n' + CLEAN.replace(CRON, "cron: *nine"),
        "x-a: &a {type: schedule, cron: '@daily'}\n" + CLEAN.replace("type: schedule", "<<: *a"),
        "x-a: [&a {type: schedule}, &b {type: event}]\n" + CLEAN.replace("type: schedule", "<<: [*a, *b]"),
        "schemaVersion: 1\nname: Harbour\nstarted: 2027-01-01\n" + CLEAN,
    ],
)
def test_other_spellings_give_the_clean_result(text):
    reading = project(text)
    assert (reading.faults, reading.notes) == ([], [])
    assert specs(reading) == specs(project(CLEAN))


@pytest.mark.parametrize("time", ["2027-03-01T09:00:00Z", "2027-03-01 09:00:00", "2027-03-01T09:00"])
def test_a_bare_timestamp_stays_as_written(time):
    assert specs(project(CLEAN.replace(CRON, f"runAt: {time}")))["t"]["trigger"]["runAt"] == time


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (CRON, "runAt: 12:30", '5: triggers.t.trigger.runAt: "12:30" is not a date with a time'),
        (CRON, "interval: 30", "5: triggers.t.trigger.interval: takes text, not the number 30"),
        (CRON, f"{CRON}\n      {CRON}", "6: triggers.t.trigger.cron: is also on line 5"),
        ("true", "yes", '10: triggers.t.enabled: takes true or false, not "yes"; write true'),
    ],
)
def test_a_trap_inside_an_entry_spoils_only_that_entry(old, new, fault):
    reading = project(CLEAN.replace(old, new) + f"  other: {ENTRY}\n")
    assert only_fault(reading).startswith(f"project.yaml:{fault}")
    assert ([bool(entry.spec) for entry in reading.entries], reading.unreadable) == ([False, True], set())


UNREADABLE_YAML = [
    (CLEAN.replace(CRON, "cron: */5 * * * *"), ':5: YAML lets no bare value start with "*"; put the value in quotes'),
    ("# é€\n" + CLEAN.replace(CRON, "cron: @daily"), ':6: YAML lets no bare value start with "@"; put the value in'),
    (CLEAN.replace("    run:", "\trun:"), ":6: has a tab"),
    (CLEAN.replace("    enabled", "\tenabled"), ":10: has a tab"),
    (CLEAN.replace("true", "a: b"), ':10: has a ": " where no key can be'),
    (CLEAN.replace("true", "{{ on }}"), ":10: a key has to be text"),
    (CLEAN.replace("true", "!env X"), ':10: YAML reads "!env" as a tag'),
    (CLEAN.replace("true", "*nothing"), ':10: the alias "*nothing" has no anchor'),
    (CLEAN.replace("Go.", "\0"), ":8: has the character U+0000"),
    (CLEAN.replace("Go.", "\ud800"), ":8: is not UTF-8"),
    (CLEAN.encode("utf-16"), ":1: is not UTF-8"),
    (CLEAN[: CLEAN.index("* *")], ":5: is not valid YAML"),
    (f"{CLEAN}---\n{CLEAN}", ":12: a second document"),
    (CLEAN + CLEAN, ":11: triggers: is also on line 1"),
    (CLEAN.replace("triggers", "Trigers"), ':1: Trigers: unknown key; did you mean "triggers"?'),
    ("schemaVersion: 2\n" + CLEAN, ":1: schemaVersion: only version 1"),
    ("", ":1: is empty"),
    (f"```yaml\n{CLEAN}```", ":1: has a Markdown code fence"),
    (CLEAN.replace("type: ", "type:\xa0"), ":4: has a no-break space"),
    ("# nothing\n", ":1: is empty"),
    ("trig", ":1: takes a map"),
    ("triggers:\n", ":1: triggers: has no value"),
    ("triggers: []\n", ":1: triggers: takes a map of names to entries, not a list"),
    ("hooks: 3\n", ":1: hooks: takes a map"),
    ("a: {<<: 3}", ":1: << merges a map"),
    ("#" * (1024 * 1024 + 1), ": is larger than the limit of 1,048,576 bytes"),
    ("[" * 500_000, ":1: is nested more than 64"),
    ("- " * 500_000, ":1: is nested more than 64"),
    (CHAIN, ":64: is nested more than 64"),
    ("a: &a [*a]", ':1: the alias "*a" is inside its own anchor'),
    (LAUGHS, ":7: aliases expand to more than"),
    (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 50}]", ":2: aliases expand to more than"),
]
UNREADABLE_TOML = [
    ("", ":1: is empty"),
    (TOML + "prompt = 'again'\n", ":3: is not valid TOML: this key is set twice"),
    (TOML.replace("= 5", "=\xa05"), ":2: has a no-break space"),
    (TOML.replace("\n", "\r"), ":1: is not valid TOML: a line ends in a bare carriage return"),
    ("prompt = Go", ":1: is not valid TOML"),
    ("a = " + "[" * 500_000, ":1: is nested more than 64"),
    ("a = " + "{a = " * 100_000, ":1: is nested more than 64"),
    ("a." * 500_000 + "a = 1", ":1: is nested more than 64"),
    ("a = " + "9" * 5_000, ": has a number with too many digits"),
]


@pytest.mark.parametrize(
    ("key", "text", "fault"),
    [
        pytest.param(key, text, fault, id=key + fault)
        for key, rows in (("project.yaml", UNREADABLE_YAML), ("m.toml", UNREADABLE_TOML))
        for text, fault in rows
    ],
)
def test_a_file_that_cannot_be_read_prunes_nothing_and_spares_the_others(key, text, fault):
    reading = read({key: text, "other.toml": TOML})
    assert only_fault(reading).startswith(key + fault)
    assert (reading.unreadable, list(specs(reading))) == ({key}, ["other"])


@pytest.mark.parametrize(
    "files", [{"project.yaml": "triggers: {}"}, {"project.yaml": "name: Harbour"}, {"schedules.yaml": "schedules: []"}]
)
def test_a_file_can_say_that_it_has_no_entries(files):
    reading = read(files)
    assert (reading.entries, reading.faults, reading.unreadable) == ([], [], set())


def test_brackets_and_dots_in_a_toml_prompt_are_not_nesting():
    prompt = "[{." * 100
    assert specs(read({"m.toml": f"prompt = '{prompt}' # {prompt}\nevery_seconds = 5"}))["m"]["run"]["prompt"] == prompt


def test_the_limit_on_entries_counts_all_files():
    assert len(project(entries(2_000)).entries) == 2_000
    reading = read({"project.yaml": entries(2_000), "m.toml": TOML})
    assert "at most 2,000 entries" in only_fault(reading)
    assert (reading.entries, reading.unreadable) == ([], {"project.yaml", "m.toml"})


def test_a_long_prompt_is_the_fault_of_its_entry():
    assert "triggers.t.run.prompt: takes" in only_fault(project(CLEAN.replace("Go.", "x" * 140_000)))


def test_keys_are_known_in_any_case_and_a_stranger_gets_a_note():
    reading = read({"Project.YML": CLEAN, "Beat.TOML": TOML, "p.MD": "Go.", "triggers.yaml": CLEAN})
    assert list(specs(reading)) == ["t", "Beat"]
    assert [note.file for note in reading.notes] == ["triggers.yaml"]


def test_only_one_project_file_is_read():
    reading = read({"project.yml": entries(1), "project.yaml": CLEAN})
    assert only_fault(reading) == "project.yml: is not read, since project.yaml is; merge the two"


def test_a_slug_that_is_no_name_loads_nothing_and_prunes_nothing():
    reading = read({"project.yaml": CLEAN}, slug="My_Project")
    assert only_fault(reading).startswith('label belfry.dev/project: "My_Project" cannot name a Project')
    assert (reading.entries, reading.unreadable) == ([], {"project.yaml"})


def test_of_two_entries_with_one_name_the_first_keeps_it():
    reading = read({"project.yaml": f"{CLEAN}  t: {ENTRY}\n", "t.toml": TOML})
    assert specs(reading) == specs(project(CLEAN))
    assert [(fault.file, fault.line, "shadowed" in fault.cause) for fault in reading.faults] == [
        ("project.yaml", 11, True),
        ("t.toml", 1, True),
    ]


def test_names_stay_text_and_stay_apart():
    names = ["tidy", "Tidy", "TIDY", "2027", "010", "on", "null", "a..b", "_", "täglich"]
    reading = project("triggers:\n" + "".join(f"  {name}: {ENTRY}\n" for name in names))
    assert (list(specs(reading)), reading.faults) == (names, [])
    assert [entry.name for entry in reading.entries if entry.name == entry.object_name] == ["tidy", *names[3:7]]


@given(st.text(max_size=300))
def test_every_name_maps_to_a_valid_one(name):
    assert is_object_name(object_name(name))


def test_an_edit_changes_no_other_entry():
    before = specs(project(entries(3)))
    after = specs(project("# moved\n" + entries(3).replace("1h", "2h", 1)))
    assert [name for name in before if before[name] != after[name]] == ["t0"]


def assert_sound(reading):
    assert len({entry.object_name for entry in reading.entries}) == len(reading.entries)
    for entry in reading.entries:
        assert spec_problems(entry.spec) == [] if entry.spec else entry.faults
        assert set(entry.faults) <= set(reading.faults)
    assert reading.faults or not reading.unreadable


SAMPLES = [(path.name, path.read_text()) for path in sorted(CASES.rglob("*")) if path.suffix in (".yaml", ".toml")]
SCRAPS = st.sampled_from([*"[]{}:,&*!|>'\"#%@-?\t\n =.\\", "<<: ", "&a ", "*a", "!!int ", "!%ff ", "---\n", "1e999"])
WORDS = st.sampled_from(
    "trigger run type schedule cron interval on event onArchive prompt promptFile tools enabled name project command "  # noqa: SIM905
    "capabilities allowedTools deniedTools model maxTurns runAt timeZone Bash Read(x) p.md @daily 1h".split()
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)
RECORDS = [
    ("project.yaml", "triggers", {"trigger": {"type": "schedule", "cron": "@daily"}, "run": {"prompt": "Go."}}),
    ("project.yaml", "schedules", {"type": "cron", "cron": "@daily", "prompt": "Go."}),
    ("project.yaml", "hooks", {"event": "onArchive", "prompt": "Go.", "capabilities": {"allowedTools": ["Bash"]}}),
    ("schedules.yaml", "schedules", {"cron": "0 9 * * 1", "prompt": "Go."}),
]


@given(
    st.dictionaries(st.sampled_from(["project.yaml", "a.toml", "p.md"]) | st.text(), st.text() | st.binary()), st.text()
)
def test_arbitrary_content_never_raises(files, slug):
    assert_sound(read(files))
    assert_sound(read(files, slug=slug))


@settings(max_examples=500)
@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), SCRAPS), max_size=3))
def test_a_damaged_sample_never_raises(sample, damages):
    key, text = sample
    for share, cut, scrap in damages:
        at = int(share * len(text))
        text = text[:at] + scrap + text[at + cut :]
    assert_sound(read({key: text}))


@settings(max_examples=500)
@given(st.sampled_from(RECORDS), st.sampled_from(["", "top", "trigger", "run", "capabilities"]), WORDS, VALUES)
def test_any_value_in_any_field_never_raises(sample, part, field, value):
    key, block, record = sample
    changed = record | ({part: record[part] | {field: value}} if part in record else {} if part else {field: value})
    top_level = {block: {"t": changed}} | ({field: value} if part == "top" else {})
    assert_sound(read({key: json.dumps(top_level), "p.md": "Go."}))
