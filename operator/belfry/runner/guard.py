"""What the runtime does not enforce by itself: no more tools than the grant, and one turn limit for all agents.

Messages only tell what has already happened. The runtime waits for a hook, so a hook can prevent it.
"""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

from claude_agent_sdk import HookMatcher

from belfry.core.tools import ALIASES, OWN_SERVER, is_granted, is_own, mcp_server_of
from belfry.model.base import Json
from belfry.model.run import Turn
from belfry.runner.reports import Ending, failed, out_of_turns

log = logging.getLogger(__name__)

_NO_SUCH_TOOL = "<tool_use_error>Error: No such tool available"


class Guard(Ending):
    """Once the turn has an ending, no tool starts."""

    def __init__(self, turn: Turn) -> None:
        super().__init__()
        self._turn = turn
        self._granted = {ALIASES.get(name, name) for name in turn.tools}
        self._tools_checked = asyncio.Event()
        self._model_requests = 0
        self.refused_calls: list[Json] = []
        self.note: str | None = None

    def note_start(self, offered: list[str], servers: Sequence[Json] = ()) -> None:
        """The main agent starts on the prompt, or again on news from the background, with these tools."""
        if surplus := sorted(tool for tool in offered if not is_granted(tool, self._granted)):
            self.end(failed("GrantExceeded", f"the runtime offered tools that are not granted: {', '.join(surplus)}"))
        elif not self._tools_checked.is_set():
            self._check_nothing_is_absent(offered, servers)
        self._tools_checked.set()
        self._count_model_request()

    def _check_nothing_is_absent(self, offered: list[str], servers: Sequence[Json]) -> None:
        connected = {server["name"] for server in servers if server["status"] == "connected"}
        absent = sorted(tool for tool in self._granted.difference(offered) if not tool.endswith("*"))
        # A schedule fires while the operator is away, and most of its work needs none of the operator's tools.
        if any(map(is_own, absent)):
            self.note = f"the operator did not answer at the start, so the run went without the tools of {OWN_SERVER}"
            absent = [tool for tool in absent if not is_own(tool)]
        if down := [name for name in self._turn.mcp_servers if name not in connected and name != OWN_SERVER]:
            cause = f"no connection to the MCP server {', '.join(down)}; the log of the gateway container says why"
            self.end(failed("McpServerFailed", cause))
        elif lacking := [tool for tool in absent if mcp_server_of(tool) in connected]:
            self.end(failed("McpServerFailed", f"granted, but its MCP server has no such tool: {', '.join(lacking)}"))
        elif absent:
            log.warning("granted, but not offered by the runtime: %s", ", ".join(absent))

    def hooks(self) -> dict[Any, list[HookMatcher]]:
        # The SDK's types do not list PostToolBatch. It alone sees every agent's calls, even those to missing tools.
        callbacks: dict[str, Any] = {
            "UserPromptSubmit": self._before_prompt,
            "PreToolUse": self._before_tool,
            "PostToolBatch": self._after_tools,
            "SubagentStart": self._before_subagent,
        }
        # By default a hook that fails lets the call through.
        return {event: [HookMatcher(hooks=[callback], on_failure="block")] for event, callback in callbacks.items()}

    async def _before_prompt(self, *_: object) -> Json:
        # News that a background task was stopped counts as a prompt, and would cost one more answer.
        return self._permission_to_continue()

    async def _before_tool(self, call: Json, *_: object) -> Json:
        await self._tools_checked.wait()
        if self.report.done():
            reason = "The run is being stopped."
        elif call["tool_name"].startswith("mcp__") and not is_granted(call["tool_name"], self._granted):
            # A server may add tools after the start, and the runtime's own list of tools does not limit those.
            reason = "This tool is not granted."
            self.refused_calls.append(call)
        else:
            return {}
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}

    async def _after_tools(self, event: Json, *_: object) -> Json:
        for call in event["tool_calls"]:
            if str(call.get("tool_response")).startswith(_NO_SUCH_TOOL):
                self.refused_calls.append(call)
        self._count_model_request()
        return self._permission_to_continue()

    async def _before_subagent(self, *_: object) -> Json:
        self._count_model_request()
        return self._permission_to_continue()

    def _count_model_request(self) -> None:
        # The runtime's own limit leaves out subagents, and starts anew whenever one of them wakes the main agent.
        self._model_requests += 1
        if self._model_requests > self._turn.max_turns:
            self.end(out_of_turns(self._turn))

    def _permission_to_continue(self) -> Json:
        return {"continue_": False} if self.report.done() else {}
