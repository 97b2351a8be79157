import pytest

from belfry.core.tools import ALIASES, BUILT_IN, SHELLS, WITHOUT_EFFECT, canonical_tool

PADDOCK_CATALOG = (
    "Read", "Glob", "Grep", "Edit", "Write", "NotebookEdit", "Bash", "WebFetch", "WebSearch", "Task", "TodoWrite",
    "Skill", "ToolSearch", "ScheduleWakeup", "Monitor", "CronCreate", "CronList", "CronDelete", "mcp__playwright__*",
)  # fmt: skip


@pytest.mark.parametrize("name", PADDOCK_CATALOG)
def test_every_name_in_paddocks_catalog_loads(name):
    assert canonical_tool(name) == name


def test_a_name_either_gives_a_tool_or_says_why_not():
    assert not set(BUILT_IN) & set(WITHOUT_EFFECT)
    assert {*SHELLS, *ALIASES.values()} <= set(BUILT_IN)


@pytest.mark.parametrize(("written", "name"), [("Agent", "Task"), (" Read\n", "Read")])
def test_a_tool_has_one_name(written, name):
    assert canonical_tool(written) == name


@pytest.mark.parametrize(
    ("written", "mend"),
    [
        ("bash", 'did you mean "Bash"'),
        ("WebFech", 'did you mean "WebFetch"'),
        ("Xylophone", "the built-in tools are Read, "),
        ("", "the built-in tools are Read, "),
        ("default", "would grant more than it names"),
        ("Default", "would grant more than it names"),
        ("*", "would grant more than it names"),
        ("Read,Bash", "its own list item"),
        ("Read Bash", "its own list item"),
        ("Read\nBash", "its own list item"),
        ("Bash(git log:*)", 'grant "Bash" or drop it'),
    ],
)
def test_anything_but_one_known_name_is_refused_with_the_mend(written, mend):
    with pytest.raises(ValueError, match=mend):
        canonical_tool(written)
