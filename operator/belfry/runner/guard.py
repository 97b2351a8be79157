"""What the runtime does not enforce by itself: no more tools than the grant, and one turn limit for all agents.

Messages only tell what has already happened. The runtime waits for a hook, so a hook can prevent it.
"""

import asyncio
import logging
from typing import Any

from claude_agent_sdk import HookMatcher

from belfry.core.tools import ALIASES
from belfry.model.base import Json
from belfry.model.run import Report, Turn
from belfry.runner.reports import failed, out_of_turns

log = logging.getLogger(__name__)

_NO_SUCH_TOOL = "<tool_use_error>Error: No such tool available"


class Guard:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._tools_checked = asyncio.Event()
        self._model_requests = 0
        self.ending: asyncio.Future[Report] = asyncio.get_running_loop().create_future()
        self.missing_tools_called: list[str] = []

    def end(self, report: Report) -> None:
        """From here on no tool starts. The first ending counts: later ones are only its consequences."""
        if not self.ending.done():
            self.ending.set_result(report)

    def note_start(self, offered: list[str]) -> None:
        """The main agent starts on the prompt, or again on news from the background, with these tools."""
        granted = {ALIASES.get(name, name) for name in self._turn.tools}
        if surplus := sorted(set(offered) - granted):
            self.end(failed("GrantExceeded", f"the runtime offered tools that are not granted: {', '.join(surplus)}"))
        elif (absent := sorted(granted - set(offered))) and not self._tools_checked.is_set():
            log.warning("granted, but not offered by the runtime: %s", ", ".join(absent))
        self._tools_checked.set()
        self._count_model_request()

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

    async def _before_tool(self, *_: object) -> Json:
        await self._tools_checked.wait()
        if not self.ending.done():
            return {}
        denial = {"permissionDecision": "deny", "permissionDecisionReason": "The run is being stopped."}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}

    async def _after_tools(self, event: Json, *_: object) -> Json:
        for call in event["tool_calls"]:
            if str(call.get("tool_response")).startswith(_NO_SUCH_TOOL):
                self.missing_tools_called.append(call["tool_name"])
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
        return {"continue_": False} if self.ending.done() else {}
