"""Where a command is to work, as kubectl's flags say it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Options:
    context: str | None = None
    kubeconfig: str | None = None
    namespace: str | None = None
    server: str | None = None
    """The operator's URL, in place of the way through the API server."""
