"""What is kept of a turn beyond its report: redacted first, and then cut to what one request can carry."""

import json

from belfry.model.base import Json
from belfry.model.history import RefusedCall, RunResult
from belfry.model.run import Report, Turn
from belfry.runner.progress import Progress
from belfry.runner.redaction import Redactor
from belfry.runner.reports import TOOL_NAME_CHARACTERS, printable, shorten

ANSWER_BYTES = 1 << 20
REFUSED_CALLS = 200
LINE_CHARACTERS = 1000


def run_result(
    turn: Turn, ending: Report, progress: Progress, refused: list[Json], redactor: Redactor, *, entries_dropped: bool
) -> RunResult:
    def clean(text: str, characters: int) -> str:
        return shorten(printable(redactor.text(text)), characters)

    answer = clean(ending.summary if ending.outcome == "Succeeded" else progress.last_words, ANSWER_BYTES)
    return RunResult(
        prompt=redactor.json(turn.prompt),
        answer=answer.encode()[:ANSWER_BYTES].decode(errors="ignore"),
        turn_summary=clean(_turn_summary(progress), LINE_CHARACTERS),
        refused_calls=[
            RefusedCall(
                tool=clean(call["tool_name"], TOOL_NAME_CHARACTERS),
                input=clean(json.dumps(call.get("tool_input"), ensure_ascii=False), LINE_CHARACTERS),
            )
            for call in refused[:REFUSED_CALLS]
        ],
        entries_dropped=entries_dropped,
    )


def _turn_summary(progress: Progress) -> str:
    turns = len(progress.answers)
    calls = ", ".join(f"{tool} ({count})" for tool, count in progress.calls.most_common())
    return f"{turns} {'turn' if turns == 1 else 'turns'}; called {calls or 'no tool'}"
