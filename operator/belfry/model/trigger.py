"""The spec of a Trigger: when it fires and what it runs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from belfry.model.base import ObjectName, ShortText, Spec, rules

PermissionMode = Literal["default", "acceptEdits", "bypassPermissions", "plan"]
Policy = Literal["skip", "allow"]
Tools = Annotated[list[ShortText], Field(max_length=256)]

ONE_TIMER = "a schedule needs exactly one of cron and interval"


class When(Spec):
    model_config = rules(("has(self.cron) != has(self.interval)", ONE_TIMER))

    type: Literal["schedule"]
    """What fires the trigger."""
    cron: ShortText | None = None
    """Five cron fields, such as "0 9 * * mon-fri", or a macro such as "@daily"."""
    interval: ShortText | None = None
    """A fixed distance between fires, such as 30s, 90m, 1h30m or 2d, counted from the moment of arming."""
    time_zone: ShortText | None = None
    """The IANA time zone in which cron is read, such as Europe/Berlin. Default: UTC."""
    catch_up: Literal["latest", "none"] = "latest"
    """What becomes of slots that passed while the operator was down: latest runs the newest one, none skips all."""
    catch_up_window: ShortText = "24h"
    """How late a slot may still start."""

    @model_validator(mode="after")
    def _has_one_timer(self) -> Self:
        if (self.cron is None) == (self.interval is None):
            raise ValueError(ONE_TIMER)
        return self


class Run(Spec):
    prompt: str
    """The instruction, which reaches the model letter for letter. At most 128 KiB."""
    session: Literal["new"] = "new"
    """Each run starts a fresh conversation."""
    tools: Tools = []
    """The only tools that the agent has, such as [Read, Grep]. With none, a schedule has the Project's keeper.tools."""
    model: ShortText = ""
    """A model name or alias. Empty: the Project's keeper.model."""
    permission_mode: PermissionMode = "acceptEdits"
    """plan changes nothing. bypassPermissions frees the file tools from the workspace, if the Project allows it."""
    max_turns: Annotated[int, Field(ge=1, le=10_000)] = 30
    """The run fails once the model has answered this often without finishing."""
    max_spawn_depth: Annotated[int, Field(ge=0, le=0)] = 0
    """How deep the run may start other runs. Only 0, which allows none, is supported."""
    timeout: ShortText = "30m"
    """The run is stopped and fails after this long."""


class Concurrency(Spec):
    policy: Policy = "skip"
    """What a fire does while an earlier run is still going: skip records it as skipped, allow starts it."""


class TriggerSpec(Spec):
    project: ObjectName = "default"
    """The Project in this namespace that says where and as whom the turn runs."""
    enabled: bool = False
    """Only an enabled trigger is armed."""
    trigger: When
    """When to fire."""
    run: Run
    """The agent turn that each fire runs."""
    concurrency: Concurrency = Concurrency()
    """How runs may overlap."""
