import pytest

from belfry.model.run import Turn
from belfry.service.errors import Forbidden, Invalid
from belfry.service.run_bounds import require_within_bounds
from belfry.service.trigger_patches import patched, tool_names

SPEC = {
    "enabled": True,
    "trigger": {"type": "schedule", "cron": "@daily", "jitter": "5m"},
    "run": {"promptFile": "a.md", "promptsFrom": "prompts", "tools": ["Read"], "model": "haiku"},
    "concurrency": {"group": "deploys"},
}
AUTHOR = Turn(prompt="", tools=[], model="", permission_mode="default", max_turns=1, timeout_seconds=1)


@pytest.mark.parametrize("written", [["Read", " Grep"], '["Read", "Grep"]', "Read\r\nGrep\n", "Read, Grep,"])
def test_tools_in_any_form(written):
    assert tool_names(written) == ["Read", "Grep"]


def test_what_is_blank_or_absent_stays_but_blank_tools_are_none():
    assert patched(SPEC, {"model": " ", "enabled": None}) == SPEC
    assert patched(SPEC, {"tools": ""})["run"]["tools"] == []


def test_a_type_replaces_the_timing_and_a_prompt_its_file():
    after = patched(SPEC, {"type": "schedule", "interval": "1h", "prompt": " Go. "})
    assert after["trigger"] == {"type": "schedule", "interval": "1h"}
    assert after["run"] == {"prompt": "Go.", "tools": ["Read"], "model": "haiku"}


@pytest.mark.parametrize(
    ("spec", "given", "cause"),
    [
        (None, {"prompt": "Go."}, "a new trigger needs one"),
        (SPEC, {"cron": "@hourly"}, "no effect without type"),
        (SPEC, {"prompt": "Go.", "prompt_file": "b.md"}, "exclude each other"),
        (SPEC, {"tools": "[Read"}, "like a JSON array"),
        (SPEC, {"tools": "[1]"}, "name of a tool"),
    ],
)
def test_a_wrong_value_is_an_error(spec, given, cause):
    with pytest.raises(Invalid, match=cause):
        patched(spec, given)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"run": SPEC["run"] | {"maxCostUsd": 6}}, "maxCostUsd"),
        ({"run": SPEC["run"] | {"promptFile": "b.md"}}, "ConfigMap"),
        ({"trigger": {"type": "webhook", "path": "in"}}, "webhook"),
    ],
)
def test_what_a_run_cannot_write(change, cause):
    require_within_bounds(AUTHOR, SPEC, SPEC | {"enabled": False})
    with pytest.raises(Forbidden, match=cause):
        require_within_bounds(AUTHOR, SPEC, SPEC | change)


def test_a_dearer_trigger_can_only_be_switched_off():
    dear = SPEC | {"run": SPEC["run"] | {"maxCostUsd": 40}}
    require_within_bounds(AUTHOR, dear, patched(dear, {"enabled": False}))
    require_within_bounds(AUTHOR, dear, patched(dear, {"prompt": "Mine."}), budget_usd=AUTHOR.max_cost_usd)
    for given in ({"prompt": "Mine."}, {"prompt": "Mine.", "enabled": False}):
        with pytest.raises(Forbidden, match="maxCostUsd"):
            require_within_bounds(AUTHOR, dear, patched(dear, given))
