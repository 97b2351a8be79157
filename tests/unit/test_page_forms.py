from datetime import UTC, datetime, timedelta

import pytest
import yaml

from belfry.api.page.charts import Window, lane, round_steps
from belfry.api.page.forms import BLANK, Form
from belfry.api.page.previews import manifest_yaml
from belfry.core.resources import parse_spec
from belfry.model.trigger import TriggerSpec
from belfry.service.run_views import RunView
from support.records import NOON, record

SCHEDULE = {
    "enabled": True,
    "trigger": {"type": "schedule", "cron": "0 9 * * *", "catchUp": "none"},
    "run": {"prompt": "\nOne.\r\nTwo.\n", "tools": ["Agent", "Read"], "idleTimeout": "3m"},
}
HOOK = {"enabled": False, "trigger": {"type": "event", "on": "onArchive"}, "run": {"promptFile": "a.md"}}
WEBHOOK = HOOK | {"trigger": {"type": "webhook", "path": "a", "mergeKey": "body.id"}, "concurrency": {"group": "g"}}


def edited(spec, **typed):
    shown = Form.showing(spec)
    return Form(shown.values | typed, shown.ticked)


@pytest.mark.parametrize("spec", [SCHEDULE, HOOK, WEBHOOK])
def test_a_form_that_is_left_alone_changes_nothing(spec):
    assert edited(spec).applied_to(spec) == spec


@pytest.mark.parametrize(
    ("spec", "typed", "when"),
    [
        (SCHEDULE, {"type": "event", "of": "left-over"}, {"type": "event", "event": "onArchive"}),
        (SCHEDULE, {"timer": "interval", "interval": " 1h"}, {"type": "schedule", "interval": "1h", "catchUp": "none"}),
        (HOOK, {"event": "onRunFailed", "of": "a"}, {"type": "event", "event": "onRunFailed", "of": "a"}),
        (WEBHOOK, {"type": "channel", "inbox": "drop"}, {"type": "channel", "inbox": "drop"}),
    ],
)
def test_a_choice_drops_the_fields_that_it_rules_out(spec, typed, when):
    assert edited(spec, **typed).applied_to(spec) == spec | {"trigger": when}


def test_faults_are_filed_by_field():
    form = edited(BLANK, prompt="Hi.", maxTurns="many", maxCostUsd="inf")
    written = form.applied_to(BLANK)
    assert written["enabled"] is False
    assert form.faults(parse_spec(TriggerSpec, written)).keys() == {"cron", "maxTurns", "maxCostUsd"}


@pytest.mark.parametrize("prompt", ["y", "1e3", " a\n b \n\n", "a\r\nb", "ü\x85\n\t"])
def test_the_yaml_says_what_the_spec_does(prompt):
    spec = SCHEDULE | {"run": {"prompt": prompt}}
    assert yaml.safe_load(manifest_yaml("ns", "no", spec))["spec"] == spec


def test_a_failure_is_not_hidden_by_the_successes_around_it():
    runs = [RunView(**dict(record(outcome=each)), state="ended") for each in ("Succeeded", "Failed", "Succeeded")]
    later = datetime(2030, 1, 1, tzinfo=UTC)
    drawn = lane("t", runs, iter([NOON + timedelta(hours=12), later]), Window(NOON, timedelta(days=1)))
    assert [(place, run.outcome, count) for place, run, count in drawn.past] == [(0.5, "Failed", 3)]
    assert [place for place, _ in drawn.coming] == [0.75]


@pytest.mark.parametrize("highest", [0, 0.3, 50, 51, 9_999_999])
def test_the_cost_axis_has_room_and_few_lines(highest):
    steps = round_steps(highest)
    assert steps[0] == 0 <= highest < steps[-1]
    assert len(steps) <= 7
