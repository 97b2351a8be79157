"""What the operator tells the pod of a run, and what the pod answers."""

from typing import Literal

from belfry.model.base import Record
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
    refused_tools: list[str] | None = None
    """Tools that the model tried to use and was refused."""
