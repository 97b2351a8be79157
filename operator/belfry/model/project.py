"""The spec of a Project: where and as whom the turns of its triggers run."""

from typing import Annotated

from pydantic import Field

from belfry.model.base import ObjectName, ShortText, Spec
from belfry.model.trigger import Tools


class Credentials(Spec):
    secret_name: ObjectName = "belfry-model"
    """A Secret in this namespace with the key ANTHROPIC_API_KEY and, optionally, ANTHROPIC_BASE_URL."""


class Keeper(Spec):
    model: ShortText = ""
    """The model of triggers that name none. Empty: the agent runtime's default."""
    tools: Tools | None = None
    """The tools of a schedule that lists none, and the most that any trigger may list. Default: all built-in tools."""


class Limits(Spec):
    max_concurrent_runs: Annotated[int, Field(ge=1, le=100_000)] = 10
    """Fires wait while this many runs of the project are going."""
    allow_bypass_permissions: bool = False
    """Whether triggers may use the permission mode bypassPermissions."""


class ProjectSpec(Spec):
    credentials: Credentials = Credentials()
    """How runs reach the model."""
    keeper: Keeper = Keeper()
    """The defaults and the ceiling for the project's triggers."""
    limits: Limits = Limits()
    """What the project's triggers may do together."""
