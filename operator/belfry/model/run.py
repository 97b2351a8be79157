"""What the operator tells the pod of a run, and what the pod answers."""

from datetime import datetime
from typing import Literal

from belfry.model.base import Record
from belfry.model.pods import Git, McpServer
from belfry.model.trigger import PermissionMode

Outcome = Literal["Succeeded", "Failed", "Cancelled", "Lost"]


class PromptFile(Record):
    root: str
    """A mount point. Whatever the links on the way, the file has to lie in `folder` below it."""
    folder: str
    name: str
    origin: str
    """How messages name the place."""


class Turn(Record):
    """The description of one turn. It reaches the pod as a file, where Kubernetes expands nothing."""

    prompt: str
    prompt_file: PromptFile | None = None
    tools: list[str]
    model: str
    permission_mode: PermissionMode
    max_turns: int
    timeout_seconds: int
    idle_timeout_seconds: int = 900
    max_cost_usd: float = 5
    session_id: str | None = None
    """The session to resume. None: a fresh one, named after the Job."""
    held_until: datetime | None = None
    """For a warm start: when the turn is due. It may begin only once its claim is granted, whatever the time."""
    inbound: bool = False
    """The claim has payloads, so the turn cannot begin without it. With no prompt, the one payload is the prompt."""
    curator: bool = False
    """The prompt only adds to the curator's own, and the runner writes the files from the answer."""
    mcp_servers: list[str] = []
    """Those of which `tools` names a tool, as mcp__<server>__<tool> or mcp__<server>__*."""
    secret_variables: list[str] = []
    """The variables of the agent's container whose values are to be redacted."""
    project: str = "default"
    keeper: bool = False
    spawn_depth: int = 0
    """The levels of runs that this one may still start."""


class Setup(Record):
    """What the pod's other containers need, and the agent's is not shown."""

    operator_url: str | None = None
    """None if the operator has no address that pods can reach."""
    git: Git | None = None
    mcp_servers: dict[str, McpServer] = {}


class Usage(Record):
    input_tokens: int = 0
    """Tokens sent to the model, apart from the cached ones."""
    output_tokens: int = 0
    """Tokens that the model wrote."""
    cache_read_tokens: int = 0
    """Tokens read from the prompt cache."""
    cache_write_tokens: int = 0
    """Tokens written to the prompt cache."""


class Report(Record):
    """How a run ended. The runner leaves it as the termination message, which holds 4,096 bytes."""

    outcome: Outcome
    """Succeeded, Failed, Cancelled, or Lost if the Job vanished before it had a result."""
    reason: str | None = None
    """Why the run did not succeed, in one word, such as ModelError or Timeout."""
    summary: str = ""
    """The start of the agent's answer, or the cause of the failure."""
    cost_usd: float | None = None
    """What the run cost, estimated from its tokens."""
    usage: Usage | None = None
    """The tokens that the run used."""
    note: str | None = None
    """Something to know about the run, such as that its session was started anew."""
    refused_tools: list[str] | None = None
    """Tools that the model tried to use and was refused."""


class Statement(Record):
    """The gateway's termination message. The agent cannot reach it, so it has the last word on money."""

    cost_usd: float
    usage: Usage
    verdict: Report | None = None
    """Set if the gateway ended the run. It stands in place of the agent's report."""
