"""Reads from a response what it used. What the response does not say is estimated, and never taken as free."""

import json
import time
from dataclasses import replace

from belfry.core.prices import Tokens
from belfry.model.base import Json
from belfry.runner.gateway.estimates import Estimate

# Thinking is billed but need not be sent, so only the clock bounds it.
FASTEST_TOKENS_PER_SECOND = 400
SECONDS_TO_NOTICE_A_HANG_UP = 1


class Meter:
    def __init__(self, estimate: Estimate, *, streamed: bool) -> None:
        self._estimate, self._streamed = estimate, streamed
        self._start = time.monotonic()
        self._usage: Json = {}
        self._output_is_final = False
        self._content_bytes = 0
        self.billable = True
        self.stop_reason: object = None

    def read_line(self, line: str) -> None:
        if line.startswith("data:"):
            self.read(line.removeprefix("data:"))

    def read(self, text: str) -> None:
        """Takes a whole message, or one event of a stream."""
        try:
            event = json.loads(text)
        except ValueError:
            return
        match event:
            case {"type": "message_start", "message": {"usage": dict(usage)}}:
                self._usage |= usage
            case {"type": "message_delta", "delta": dict(ending)} | ({"type": "message"} as ending):
                self.stop_reason = ending.get("stop_reason")
                self._content_bytes += len(str(ending.get("content", "")).encode(errors="replace"))
                if isinstance(closing := event.get("usage"), dict):
                    self._usage |= {name: value for name, value in closing.items() if value}
                    self._output_is_final = _count(closing, "output_tokens") > 0
            case {"type": "content_block_delta", "delta": dict(delta)}:
                self._content_bytes += sum(len(str(value)) for name, value in delta.items() if name != "type")

    def used(self) -> Tokens:
        if not self.billable:
            return Tokens()
        told = self._told()
        if self._output_is_final:
            return told if told.prompt else replace(self._estimate.tokens, output=told.output)
        # The opening usage does not have what web tools added later.
        known = told if told.prompt and not self._estimate.web_tools else self._estimate.tokens
        return replace(known, output=min(self._most_output(), self._estimate.output_tokens))

    def _most_output(self) -> int:
        if not self._streamed and self.stop_reason is None:  # nothing says that the model has stopped
            return self._estimate.output_tokens
        seconds = time.monotonic() - self._start + SECONDS_TO_NOTICE_A_HANG_UP
        return max(self._content_bytes, int(seconds * FASTEST_TOKENS_PER_SECOND))

    def _told(self) -> Tokens:
        usage = self._usage
        for_an_hour = _count(usage.get("cache_creation"), "ephemeral_1h_input_tokens")
        return Tokens(
            input=_count(usage, "input_tokens"),
            output=_count(usage, "output_tokens"),
            cache_read=_count(usage, "cache_read_input_tokens"),
            cache_write=max(_count(usage, "cache_creation_input_tokens") - for_an_hour, 0),
            hour_cache_write=for_an_hour,
            web_searches=_count(usage.get("server_tool_use"), "web_search_requests"),
            regional=usage.get("inference_geo") == "us",
        )


def _count(counts: object, name: str) -> int:
    value = counts.get(name) if isinstance(counts, dict) else None
    return max(value, 0) if isinstance(value, int) else 0
