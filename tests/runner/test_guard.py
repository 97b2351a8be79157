"""The guard wins the race that a whole run cannot stage: a tool call that comes before the interrupt."""

import asyncio

import pytest

from belfry.model.run import Turn
from belfry.runner.guard import Guard

TURN = Turn(prompt="Hello.", tools=["Read"], model="", permission_mode="default", max_turns=3, timeout_seconds=60)


@pytest.mark.parametrize(("offered", "decision"), [(["Read"], None), (["Read", "Bash"], "deny")])
async def test_a_tool_call_waits_until_the_offered_tools_are_checked(offered, decision):
    guard = Guard(TURN)
    (hook,) = guard.hooks()["PreToolUse"][0].hooks
    answer = asyncio.create_task(hook({"tool_name": "Read"}, None, {}))
    await asyncio.sleep(0)
    assert not answer.done()
    guard.note_start(offered)
    assert (await answer).get("hookSpecificOutput", {}).get("permissionDecision") == decision


@pytest.mark.parametrize(("tool", "decision"), [("mcp__notes__read", None), ("mcp__notes__erase", "deny")])
async def test_a_tool_that_a_server_adds_later_is_checked_too(tool, decision):
    guard = Guard(TURN.model_copy(update={"tools": ["mcp__notes__read"], "mcp_servers": ["notes"]}))
    guard.note_start(["mcp__notes__read"], [{"name": "notes", "status": "connected"}])
    (hook,) = guard.hooks()["PreToolUse"][0].hooks
    answer = await hook({"tool_name": tool}, None, {})
    assert answer.get("hookSpecificOutput", {}).get("permissionDecision") == decision
