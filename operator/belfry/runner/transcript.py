"""The SDK's session store: it loads what earlier runs left, and passes on what this one adds."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from belfry.model.base import Json
from belfry.model.history import MAX_REQUEST_BYTES, Claim
from belfry.runner.redaction import Redactor

# The operator only appends, so this entry is how a run says that what came before it is not to be resumed.
RESTART: Json = {"type": "belfry-restart"}
# Marks the entries of a subagent, which are kept to be read and are not resumed.
SUBPATH = "belfrySubpath"
SUMMARY_PREFACE = "This session grew too large and was started anew. This is what its latest runs came to:"


class Transcript:
    def __init__(self, session_id: str, send: Callable[[Json], None], redactor: Redactor) -> None:
        self.session_id = session_id
        self.history: list[Json] = []
        self.note: str | None = None
        self.entries_dropped = False
        self._send, self._redactor = send, redactor
        self._known: set[str] = set()
        self._held: list[Json] | None = None

    def continue_from(self, claim: Claim) -> None:
        if claim.summary is not None:
            # As an entry, so that the runs after this one have it too.
            self.history = [self._summary_entry(claim.summary)]
            self.note = "the session had grown too large, and was started anew from a summary"
            self._pass_on([RESTART, *self.history])
            return
        start = max((index + 1 for index, entry in enumerate(claim.entries) if entry == RESTART), default=0)
        self.history = [entry for entry in claim.entries[start:] if SUBPATH not in entry]
        self._known = {entry["uuid"] for entry in self.history if isinstance(entry.get("uuid"), str)}

    def try_without_history(self) -> None:
        """The history is given up only once the model answers without it. Otherwise it was not at fault."""
        self.history, self._held = [], [RESTART]

    async def load(self, _key: object) -> list[Json] | None:
        return self.history or None

    async def append(self, key: Mapping[str, Any], entries: Sequence[Json]) -> None:
        marked = [entry | {SUBPATH: key["subpath"]} if "subpath" in key else entry for entry in entries]
        if self._held is None:
            self._pass_on(marked)
            return
        self._held += marked
        if any(entry.get("type") == "assistant" and not entry.get("isApiErrorMessage") for entry in entries):
            self.note = "the session's history could not be resumed, so it was started anew"
            self._pass_on(self._held)
            self._held = None

    def _pass_on(self, entries: Sequence[Json]) -> None:
        for entry in entries:
            if uuid := entry.get("uuid"):
                if (identity := uuid + entry.get(SUBPATH, "")) in self._known:
                    continue
                self._known.add(identity)
            redacted = self._redactor.json(entry)
            if len(json.dumps(redacted, ensure_ascii=False).encode()) > MAX_REQUEST_BYTES:
                self.entries_dropped = True
            else:
                self._send(redacted)

    def _summary_entry(self, summary: str) -> Json:
        return {
            "type": "user",
            "uuid": str(uuid4()),
            "parentUuid": None,
            "isSidechain": False,
            "isCompactSummary": True,
            "sessionId": self.session_id,
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "message": {"role": "user", "content": f"{SUMMARY_PREFACE}\n\n{summary}"},
        }
