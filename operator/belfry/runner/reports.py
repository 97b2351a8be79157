"""The reports with which a run can end, and how one is fitted into a termination message."""

import re

from belfry.model.run import Report, Turn

# The kubelet cuts a longer message, which would leave broken JSON.
MESSAGE_BYTES = 4096
SUMMARY_CHARACTERS = 1000
REFUSED_TOOLS = 16
TOOL_NAME_CHARACTERS = 64

# Controls but tab and newline, which a terminal would obey, and surrogates, which UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

TERMINATED = Report(outcome="Cancelled", reason="Terminated", summary="the run was told to stop before it finished")


def failed(reason: str, cause: str) -> Report:
    return Report(outcome="Failed", reason=reason, summary=cause)


def timed_out(turn: Turn) -> Report:
    return failed("Timeout", f"not finished after {turn.timeout_seconds}s; raise run.timeout if it needs longer")


def out_of_turns(turn: Turn) -> Report:
    return failed("MaxTurns", f"not finished within run.maxTurns, which is {turn.max_turns}; raise it if it needs more")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def shorten(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1]}…"


def termination_message(report: Report) -> bytes:
    """The report as JSON within MESSAGE_BYTES. The model chooses the summary and the tool names, so both are cut."""
    summary = printable(report.summary).strip()
    refused = [printable(name) for name in (report.refused_tools or [])[:REFUSED_TOOLS]]
    summary_length, name_length = SUMMARY_CHARACTERS, TOOL_NAME_CHARACTERS
    while True:
        fitted = {
            "summary": shorten(summary, summary_length),
            "refused_tools": [shorten(name, name_length) for name in refused] or None,
        }
        message = report.model_copy(update=fitted).model_dump_json(exclude_none=True).encode()
        if len(message) <= MESSAGE_BYTES:
            return message
        summary_length, name_length = summary_length * 9 // 10, name_length * 9 // 10
