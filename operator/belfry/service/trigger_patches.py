"""Paddock's set_trigger: a flat patch on a trigger's spec. What Paddock would pass over in silence is an error."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic.alias_generators import to_camel

from belfry.model.base import Json
from belfry.service.errors import Invalid

WHEN = ("cron", "interval", "run_at", "time_zone", "event", "of", "path", "secret_name", "signature", "inbox")
RUN = ("prompt", "prompt_file", "session", "model", "permission_mode", "max_spawn_depth", "max_turns")


def tool_names(written: str | list[str]) -> list[str]:
    """From an array, an array in JSON, or text with commas or line breaks."""
    listed: Any = written
    if isinstance(written, str):
        try:
            listed = json.loads(written) if written.lstrip().startswith("[") else re.split(r"[,\n]", written)
        except (ValueError, RecursionError):
            raise Invalid('tools: begins like a JSON array and is none; write ["Read", "Grep"] or Read, Grep') from None
    if not all(isinstance(name, str) for name in listed):
        raise Invalid("tools: every item has to be the name of a tool")
    return [name.strip() for name in listed if name.strip()]


def patched(spec: Json | None, arguments: Mapping[str, Any]) -> Json:
    """`spec` is None for a new trigger. A blank string counts as not given, except that it empties `tools`."""
    trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in arguments.items()}
    given = {name: value for name, value in trimmed.items() if value is not None and (value != "" or name == "tools")}
    before = spec or {}
    return before | {
        "trigger": _when(before.get("trigger"), given),
        "run": _run(before.get("run", {}), given),
        "enabled": given.get("enabled", before.get("enabled", False)),
    }


def _when(before: Json | None, given: Json) -> Json:
    named = [name for name in WHEN if name in given]
    if "type" in given:
        return {"type": given["type"]} | {to_camel(name): given[name] for name in named}
    if before is None:
        raise Invalid("type: a new trigger needs one; give schedule, event, webhook or channel")
    if named:
        raise Invalid(f"{named[0]}: has no effect without type, which replaces all that says when the trigger fires")
    return before


def _run(before: Json, given: Json) -> Json:
    if "prompt" in given and "prompt_file" in given:
        raise Invalid("prompt and prompt_file exclude each other; give one")
    displaced = ("promptFile", "promptsFrom") if "prompt" in given else ("prompt",) if "prompt_file" in given else ()
    kept = {field: value for field, value in before.items() if field not in displaced}
    tools = {"tools": tool_names(given["tools"])} if "tools" in given else {}
    return kept | {to_camel(name): given[name] for name in RUN if name in given} | tools
