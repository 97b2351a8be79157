"""Follows the runtime's messages: logs them for people, and keeps what the report needs."""

import json
import logging
import time
from collections import Counter, deque

from claude_agent_sdk import (
    AssistantMessage,
    ContentBlock,
    Message,
    ResultMessage,
    SystemMessage,
    TextBlock,
    ToolResultBlock,
    ToolUseBlock,
    UserMessage,
)

from belfry.model.base import Json
from belfry.model.run import Report, Turn
from belfry.runner.redaction import Redactor
from belfry.runner.reports import failed, out_of_turns, shorten

log = logging.getLogger(__name__)

LOGGED_CHARACTERS = 300
KEPT_STDERR_LINES = 5


class Progress:
    def __init__(self, turn: Turn, redactor: Redactor) -> None:
        self._turn, self._redactor = turn, redactor
        self._started = False
        self._tool_names: dict[str, str] = {}
        self._stderr: deque[str] = deque(maxlen=KEPT_STDERR_LINES)
        # Each background subagent that finishes wakes the main agent for one more result. The last one counts.
        self._result: ResultMessage | None = None
        self.background_tasks: list[str] = []
        self.denied_calls: list[Json] = []
        self.answers: set[str | None] = set()
        self.calls: Counter[str] = Counter()
        self.last_words = ""
        self.entries_dropped = False
        self.last_sign_of_life = time.monotonic()

    def note(self, message: Message) -> None:
        self.last_sign_of_life = time.monotonic()
        match message:
            case SystemMessage(subtype="init", data=data) if not self._started:
                self._started = True
                tools = ", ".join(data["tools"]) or "none"
                log.info("started: model %s, mode %s, tools: %s", data["model"], data["permissionMode"], tools)
            case SystemMessage(subtype="api_retry", data=data):
                cause = data.get("error_status") or "no connection"
                log.warning("model error (%s), retry %s of %s", cause, data.get("attempt"), data.get("max_retries"))
            case SystemMessage(subtype="background_tasks_changed", data=data):
                self.background_tasks = [task["task_id"] for task in data["tasks"]]
            case SystemMessage(subtype="mirror_error"):
                self.entries_dropped = True
            case AssistantMessage(error=None):
                self.answers.add(message.message_id)
                for block in message.content:
                    self._log_answer("subagent" if message.parent_tool_use_id else "agent", block)
            case UserMessage(content=list(blocks)):
                for block in blocks:
                    if isinstance(block, ToolResultBlock):
                        self._log_tool_result(block)
            case ResultMessage():
                self._result = message
                self.denied_calls += message.permission_denials or []

    def note_stderr(self, line: str) -> None:
        self._stderr.append(line)
        log.warning("runtime: %s", line)

    def may_have_choked_on_history(self) -> bool:
        """Whether the turn failed as a broken history makes it fail: before any answer, and not for a passing cause."""
        status = self._result.api_error_status if self._result else None
        return not self.answers and (not self._started or status in (400, 413))

    def verdict(self) -> Report:
        """How the turn ended, going by the newest result."""
        result = self._result
        if result is None:
            return self.breakdown("it ended without a result")
        # Not by subtype: that is "success" after an API error too.
        if not result.is_error:
            return Report(outcome="Succeeded", summary=result.result or "")
        if result.terminal_reason == "max_turns":
            return out_of_turns(self._turn)
        cause = result.result or "; ".join(result.errors or []) or result.terminal_reason or result.subtype
        if result.terminal_reason == "api_error" or result.api_error_status:
            return failed("ModelError", cause)
        return failed("RuntimeFailed", cause)

    def breakdown(self, symptom: str) -> Report:
        """The runtime itself failed. The SDK's exception has only the exit code; the cause is on stderr."""
        cause = "\n".join([*self._stderr, symptom])
        if self._started:
            return failed("RuntimeFailed", f"the agent runtime broke off: {cause}")
        return failed("StartFailed", f"the agent runtime did not start: {cause}")

    def _log_answer(self, speaker: str, block: ContentBlock) -> None:
        if isinstance(block, TextBlock):
            log.info("%s: %s", speaker, block.text)
            if speaker == "agent":
                self.last_words = block.text
        elif isinstance(block, ToolUseBlock):
            self._tool_names[block.id] = block.name
            self.calls[block.name] += 1
            arguments = json.dumps(block.input, ensure_ascii=False)
            log.info("%s calls %s %s", speaker, block.name, self._one_line(arguments))

    def _log_tool_result(self, block: ToolResultBlock) -> None:
        content = block.content or ""
        if not isinstance(content, str):
            content = " ".join(part.get("text", f"[{part.get('type')}]") for part in content)
        text = content.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
        tool = self._tool_names.pop(block.tool_use_id, "a tool")
        log.info("%s %s: %s", tool, "failed" if block.is_error else "returned", self._one_line(text))

    def _one_line(self, text: str) -> str:
        return shorten(" ".join(self._redactor.text(text).split()), LOGGED_CHARACTERS)
