from itertools import product
from random import Random

import pytest

from belfry.core.grants import WEAKEST_FIRST, Grant, covers, effective_grant, for_a_child, narrowed
from belfry.core.tools import MANAGING, OWN_PREFIX, SPAWNING
from belfry.model.project import ProjectSpec
from belfry.model.trigger import TriggerSpec
from support.kube import trigger
from support.readings import paddock, specs

TOOLS = ("Read", "Bash", "Monitor", "mcp__a__*", "mcp__a__x", "mcp__a__y", "mcp__b__x", MANAGING[0])


def grant(self_management=True, when=None, **run):
    servers = {name: {"command": "serve"} for name in ("a", "ab")}
    project = ProjectSpec.model_validate({"selfManagement": self_management, "mcpServers": servers})
    return effective_grant(TriggerSpec.model_validate(trigger(run=run, **when or {})["spec"]), project)


def random_grants(count):
    dice = Random(4)
    return [
        Grant(
            tuple(dice.sample(TOOLS, dice.choice([0, 1, 2, 4, 7]))),
            dice.choice(WEAKEST_FIRST),
            dice.random() < 0.3,
            spawn_depth=dice.choice([0, 0, 1, 2]),
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("caller", "target", "covered"),
    [
        ({"tools": ["Read", "Grep"]}, {"tools": ["Grep"]}, True),
        ({"tools": ["Read"]}, {"tools": ["Bash"]}, False),
        ({"tools": ["Monitor"]}, {"tools": ["Bash"]}, True),
        ({"tools": ["Read"]}, {"tools": []}, False),
        ({"tools": list(grant().tools)}, {"tools": []}, False),
        ({"tools": []}, {"tools": ["Bash"]}, True),
        ({"tools": ["mcp__a__*"]}, {"tools": ["mcp__a__x"]}, True),
        ({"tools": ["mcp__a__x"]}, {"tools": ["mcp__a__*"]}, False),
        ({"tools": ["mcp__a__*"]}, {"tools": ["mcp__ab__x"]}, False),
        ({"permissionMode": "default"}, {"permissionMode": "acceptEdits"}, False),
        ({"maxSpawnDepth": 1}, {"maxSpawnDepth": 2}, False),
        ({"selfManagement": False}, {}, False),
        ({}, {"selfManagement": False}, True),
    ],
)
def test_what_covers_what(caller, target, covered):
    assert covers(grant(**caller), grant(**target)) is covered


def test_a_grant_that_cannot_be_computed_is_not_covered():
    assert not covers(grant(), None)


def test_covers_is_reflexive_and_transitive():
    grants = random_grants(150)
    below = [{index for index, target in enumerate(grants) if covers(caller, target)} for caller in grants]
    assert sum(map(len, below)) > 5 * len(grants)
    for index, covered in enumerate(below):
        assert index in covered
        assert all(below[middle] <= covered for middle in covered)


def test_narrowing_gives_the_most_that_both_cover():
    grants = random_grants(40)
    for one, other in product(grants, grants):
        both = narrowed(one, other)
        assert covers(one, both)
        assert covers(other, both)
        assert all(covers(both, each) for each in grants if covers(one, each) and covers(other, each))


def test_spawning_ends_at_its_depth():
    child = for_a_child(grant(False, tools=["Read"], maxSpawnDepth=2))
    assert child.tools == ("Read", *SPAWNING)
    assert for_a_child(child).tools == ("Read",)


@pytest.mark.parametrize(
    "written",
    [
        {"self_management": False, "selfManagement": True, "tools": [f"{OWN_PREFIX}*", MANAGING[0]]},
        {"when": {"type": "event", "event": "afterTurn"}, "maxSpawnDepth": 3},
        {"permissionMode": "plan", "maxSpawnDepth": 3, "tools": ["TodoWrite"]},
    ],
)
def test_who_never_has_belfrys_own_tools(written):
    assert grant(**written).tools == ()


@pytest.mark.parametrize(("gate", "allowed"), [(False, False), ("no", False), (True, True)])
def test_a_files_gate_narrows_its_triggers(gate, allowed):
    entry = {"trigger": {"type": "schedule", "interval": "1h"}, "run": {"prompt": "Go.", "selfManagement": True}}
    legacy = {"type": "interval", "interval": "1h", "prompt": "Go."}
    read = specs(paddock(hooksMcpEnabled=gate, triggers={"new": entry}, schedules={"old": legacy}))
    assert [spec["run"].get("selfManagement", True) for spec in read.values()] == [allowed] * 2
