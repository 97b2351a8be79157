"""What is kept of a run, and what its gateway and the operator say to each other about it."""

from datetime import date, datetime
from typing import Literal

from belfry.model.base import Json, Record
from belfry.model.inbound import Payload
from belfry.model.run import Outcome, Usage
from belfry.model.trigger import PermissionMode

# The gateway calls these with its pod-bound token, which says which run it is.
TOKEN_AUDIENCE = "belfry.dev/run"
CLAIM_ROUTE = "/run/claim"
ENTRIES_ROUTE = "/run/entries"
RESULT_ROUTE = "/run/result"
# The claim of a held run is answered when it is released, or after this long with STILL_HELD.
HELD_CLAIM_SECONDS = 20
STILL_HELD = 425
MAX_REQUEST_BYTES = 8 << 20
MAX_TRANSCRIPT_BYTES = 64 << 20
# Past this size a resumed session starts anew, from a summary.
MAX_SESSION_BYTES = 2 << 20


class RunRecord(Record):
    """What the operator knows of a fire: that it started a run, how that ended, or that it was skipped."""

    namespace: str
    id: str
    """The Job's name, or a name of the same kind for a skip. Unique in the namespace."""
    project: str
    trigger: str
    trigger_uid: str
    cause: str
    """schedule, request, or the cause of an inbound fire."""
    due_time: datetime
    outcome: Literal["Running", "Skipped"] | Outcome
    start_time: datetime | None = None
    finish_time: datetime | None = None
    depth: int | None = None
    reason: str | None = None
    summary: str = ""
    prompt: str | None = None
    tools: list[str] | None = None
    permission_mode: PermissionMode | None = None
    model: str | None = None
    session_id: str | None = None
    cost_usd: float | None = None
    usage: Usage | None = None
    refused_tools: list[str] | None = None
    max_cost_usd: float | None = None
    charged_usd: float | None = None
    """What counts against the budget: the cost, or the run's cap if the cost is not known."""
    budget_day: date | None = None


class Claim(Record):
    """The answer to a pod that asks whether it may do its run."""

    granted: bool
    """False for any pod but the first."""
    entries: list[Json] = []
    """For a resumed session: its entries so far."""
    summary: str | None = None
    """Set, in place of entries, when the session had grown too large: what its latest runs came to."""
    prompt: str | None = None
    """For a held run with promptsFrom: the file as it is now, since a volume lags. Empty if it is gone."""
    payloads: list[Payload] = []
    """What the run's fire brought, and those merged into it, oldest first. For the curator: the latest runs."""


class Entries(Record):
    """A stretch of the run's transcript, as the SDK's session store gives it. Sending it again changes nothing."""

    first: int
    """The position of the first of them within this run, from 0."""
    entries: list[Json]


class RefusedCall(Record):
    tool: str
    input: str
    """As JSON, cut to 1,000 characters."""


class RunResult(Record):
    """What does not fit into a termination message."""

    prompt: str
    """As sent, which for a prompt file only the pod knows."""
    answer: str = ""
    turn_summary: str = ""
    """One line: how many turns, and which tools were called how often."""
    refused_calls: list[RefusedCall] = []
    cost_usd: float | None = None
    usage: Usage | None = None
    entry_count: int = 0
    """The transcript is complete if this many entries have arrived, and none was dropped."""
    entries_dropped: bool = False
