"""Between a spec and the editor's form. Only what the user changed is written, so all else stays as it was."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Self

from pydantic.alias_generators import to_camel

from belfry.core.checks import FIELDS_OF_TYPE
from belfry.core.problems import Problem
from belfry.core.tools import ALIASES
from belfry.model.base import Json
from belfry.model.trigger import NEEDS_INBOX, NEEDS_PATH, ONE_EVENT, ONE_PROMPT, ONE_TIMER, Concurrency, Run, When

TIMERS = ("cron", "interval", "runAt")
PROMPTS = {"prompt": ("prompt",), "promptFile": ("promptFile", "promptsFrom")}
EVENT_KEYS = ("event", "on", "true")
# The form's fields, by the part of the spec that holds them.
PARTS = {
    "trigger": (
        *("type", *TIMERS, "timeZone", "jitter", "event", "of"),
        *("path", "secretName", "signature", "filter", "inbox"),
    ),
    "run": (
        *("prompt", "promptFile", "promptsFrom", "session", "model", "permissionMode"),
        *("maxTurns", "maxSpawnDepth", "timeout", "maxCostUsd"),
    ),
    "concurrency": ("policy", "group"),
}
NUMBERS = {"maxTurns": int, "maxSpawnDepth": int, "maxCostUsd": float}
DEFAULTS = {
    to_camel(name): field.default
    for model in (When, Run, Concurrency)
    for name, field in model.model_fields.items()
    if not field.is_required()
}
FIELDS = ("name", "timer", "source", "enabled", "moreTools", "generation", *(f for p in PARTS.values() for f in p))
BLANK: Json = {"trigger": {"type": "schedule"}, "run": {}}


@dataclass(frozen=True, slots=True)
class Form:
    values: dict[str, str]
    ticked: list[str]

    @classmethod
    def posted(cls, pairs: Iterable[tuple[str, object]]) -> Self:
        texts = [(name, str(value)) for name, value in pairs]
        return cls(dict.fromkeys(FIELDS, "") | dict(texts), [value for name, value in texts if name == "tools"])

    @classmethod
    def showing(cls, spec: Json, name: str = "", generation: int = 0) -> Self:
        values = {
            field: _text(spec.get(part, {}).get(field, DEFAULTS.get(field)))
            for part, fields in PARTS.items()
            for field in fields
        }
        values |= {
            "name": name,
            "generation": _text(generation or None),
            "enabled": "on" if spec.get("enabled") else "",
            "event": next(filter(None, map(spec.get("trigger", {}).get, EVENT_KEYS)), "onArchive"),
            "timer": next((timer for timer in TIMERS if values[timer]), "cron"),
            "source": "promptFile" if values["promptFile"] else "prompt",
            "moreTools": "",
        }
        return cls(values, [ALIASES.get(tool, tool) for tool in spec.get("run", {}).get("tools", [])])

    @property
    def tools(self) -> list[str]:
        return list(dict.fromkeys(self.ticked + self.values["moreTools"].replace(",", " ").split()))

    def applied_to(self, spec: Json) -> Json:
        before, idle, new = self.showing(spec), self._idle_fields(), deepcopy(spec)
        for part, fields in PARTS.items():
            written = new.setdefault(part, {})
            for field in fields:
                if field not in idle and self.values[field] != before.values[field]:
                    _write(written, field, self.values[field])
            new[part] = {field: value for field, value in written.items() if field not in idle}
        when = new["trigger"]
        if "event" not in idle and not any(when.get(key) == self.values["event"] for key in EVENT_KEYS[1:]):
            new["trigger"] = {k: v for k, v in when.items() if k not in EVENT_KEYS} | {"event": self.values["event"]}
        elif "event" not in idle:
            when.pop("event", None)
        if set(self.tools) != set(before.tools):
            new["run"]["tools"] = self.tools
        if not new["concurrency"] and "concurrency" not in spec:
            del new["concurrency"]
        return new | {"enabled": bool(self.values["enabled"])}

    def _idle_fields(self) -> set[str]:
        """Those that the form's choices rule out. They still hold what was typed, but are not saved."""
        values = self.values
        idle = {to_camel(f) for kind, fields in FIELDS_OF_TYPE.items() if kind != values["type"] for f in fields}
        idle |= {timer for timer in TIMERS if timer != values["timer"]}
        idle |= {field for source, fields in PROMPTS.items() if source != values["source"] for field in fields}
        return idle if values["event"] in ("onRunSucceeded", "onRunFailed") else idle | {"of"}

    def faults(self, problems: Iterable[Problem]) -> dict[str, list[str]]:
        """By field, and under "" those that belong to none that the form shows."""
        missing = {
            ONE_TIMER: self.values["timer"],
            ONE_PROMPT: self.values["source"],
            ONE_EVENT: "event",
            NEEDS_PATH: "path",
            NEEDS_INBOX: "inbox",
        }
        found: dict[str, list[str]] = {}
        for problem in problems:
            field = re.sub(r"\[\d+]$", "", problem.path).rpartition(".")[2]
            if problem.cause in missing:
                field, text = missing[problem.cause], "Fill this in."
            elif field in (*FIELDS, "tools"):
                text = problem.cause
            else:
                field, text = "", str(problem)
            found.setdefault(field, []).append(text)
        return found


def _text(value: object) -> str:
    """As a browser will send it back, which knows only one kind of line end."""
    return "" if value is None else re.sub(r"\r\n?", "\n", str(value))


def _write(part: Json, field: str, typed: str) -> None:
    if not typed.strip():
        part.pop(field, None)
        return
    part[field] = typed if field == "prompt" else typed.strip()
    # What is no number stays text, which the spec's own check then refuses by name.
    with suppress(KeyError, ValueError, OverflowError):
        if math.isfinite(number := NUMBERS[field](typed)):
            part[field] = number
