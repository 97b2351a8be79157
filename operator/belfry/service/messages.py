"""From the agent runtime's entries to messages that a person reads. A pod wrote them, so no shape is relied on."""

from collections.abc import Iterable
from typing import Any, Literal

from belfry.model.base import Json, Record


class ToolCall(Record):
    id: str
    name: str
    input: Any = None


class ToolResult(Record):
    call_id: str
    text: str
    is_error: bool


class Message(Record):
    role: Literal["user", "assistant", "tool", "system"]
    """`tool` carries results, and `system` the summary with which a session started anew."""
    text: str
    tool_calls: list[ToolCall]
    tool_results: list[ToolResult]
    time: str | None
    subagent: bool


def messages_in(entries: Iterable[Json]) -> list[Message]:
    """Leaves out the runtime's own bookkeeping, and the model's thinking."""
    return [message for message in map(_message, entries) if message]


def _message(entry: Json) -> Message | None:
    role, body = entry.get("type"), entry.get("message")
    if role not in ("user", "assistant") or not isinstance(body, dict) or entry.get("isMeta"):
        return None
    blocks = _blocks(body.get("content"))
    text = _text(blocks)
    calls = [
        ToolCall(id=_string(block, "id"), name=_string(block, "name"), input=block.get("input"))
        for block in blocks
        if block.get("type") == "tool_use"
    ]
    results = [_result(block) for block in blocks if block.get("type") == "tool_result"]
    if not (text or calls or results):
        return None
    return Message(
        role="system" if entry.get("isCompactSummary") else "tool" if results else role,
        text=text,
        tool_calls=calls,
        tool_results=results,
        time=_string(entry, "timestamp") or None,
        subagent=bool(entry.get("isSidechain")),
    )


def _result(block: Json) -> ToolResult:
    text = _text(_blocks(block.get("content")))
    return ToolResult(call_id=_string(block, "tool_use_id"), text=text, is_error=bool(block.get("is_error")))


def _blocks(content: object) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _text(blocks: list[Json]) -> str:
    parts = (f"[{b['type']}]" if b.get("type") in ("image", "document") else _string(b, "text") for b in blocks)
    return "\n\n".join(filter(None, parts))


def _string(source: Json, field: str) -> str:
    return value if isinstance(value := source.get(field), str) else ""
