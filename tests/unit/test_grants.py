import pytest

from belfry.core.tools import BUILT_IN
from support.kube import project, trigger
from support.simulation import Simulation


def judged(run, **project_spec):
    return Simulation(trigger(run=run), project=project(**project_spec)).look()


@pytest.mark.parametrize(
    ("written", "keeper", "granted"),
    [
        (["Read", " Grep ", "Read"], None, ["Read", "Grep"]),
        ([], None, list(BUILT_IN)),
        ([], ["Read"], ["Read"]),
        ([], [], []),
        (["Agent"], ["Task"], ["Task"]),
        (["TodoWrite"], None, []),
    ],
)
def test_the_effective_grant(written, keeper, granted):
    assert judged({"tools": written}, keeper={"tools": keeper}).status.tools == granted


def test_status_names_tools_without_effect_and_shells():
    message = judged({"tools": ["TodoWrite", "Monitor"]}).condition("Ready").message
    assert "TodoWrite has no effect" in message
    assert "a shell, through Monitor" in message


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ({"tools": ["Read", "Monitor"]}, 'spec.run.tools[1]: "Monitor" is not among the Project\'s keeper.tools'),
        ({"permissionMode": "bypassPermissions"}, "limits.allowBypassPermissions"),
        ({"tools": ["Read,Bash"]}, "spec.run.tools[0]"),
        ({"tools": ["default"]}, "spec.run.tools[0]"),
        ({"prompt": " "}, "spec.run.prompt: is empty"),
        ({"prompt": "é" * 70_000}, "the limit is 131,072"),
        ({"timeout": "8d"}, "spec.run.timeout"),
    ],
)
def test_what_cannot_be_granted_stalls(run, message):
    simulation = judged(run, keeper={"tools": ["Read"]}).run_until("12:00")
    assert message in simulation.condition("Stalled").message
    assert (simulation.fired, simulation.status.tools, simulation.condition("Ready").status) == ([], None, "False")


def test_all_problems_are_named_at_once():
    message = Simulation(trigger(cron="60 * * * *", run={"tools": ["grep"]})).look().condition("Stalled").message
    assert "spec.trigger.cron" in message
    assert "spec.run.tools[0]" in message


def test_a_bad_project_is_named_and_stalls_no_trigger():
    simulation = judged({}, keeper={"tools": ["Raed"]})
    assert 'Project "default": spec.keeper.tools[0]' in simulation.condition("Ready").message
    assert simulation.condition("Stalled") is None


def test_a_disabled_trigger_is_ready_and_says_how_to_arm_it():
    simulation = Simulation(trigger(spec={"enabled": False})).look()
    assert (simulation.condition("Ready").status, simulation.condition("Armed").status) == ("True", "False")
    assert "spec.enabled" in simulation.condition("Armed").message
