"""The spec of a Trigger: when it fires and what it runs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from belfry.model.base import ObjectName, ShortText, Spec, rules

PermissionMode = Literal["default", "acceptEdits", "bypassPermissions", "plan"]
Policy = Literal["skip", "queue", "replace", "allow"]
Event = Literal["onArchive", "afterTurn", "onRunSucceeded", "onRunFailed"]
Signature = Literal["github", "gitlab", "standard", "bearer"]
Expression = Annotated[str, Field(max_length=4096)]
Tools = Annotated[list[ShortText], Field(max_length=256)]

ONE_TIMER = "a schedule needs exactly one of cron, interval and runAt"
ONE_EVENT = "an event trigger needs exactly one of event and on"
NEEDS_PATH = "a webhook needs a path"
NEEDS_INBOX = "a channel needs an inbox"
ONE_PROMPT = "run needs exactly one of prompt and promptFile"


def _exactly_one(kind: str, *fields: str) -> str:
    present = ", ".join(f"has(self.{field})" for field in fields)
    return f"self.type != '{kind}' || [{present}].exists_one(there, there)"


class When(Spec):
    model_config = rules(
        (_exactly_one("schedule", "cron", "interval", "runAt"), ONE_TIMER),
        (_exactly_one("event", "event", "on", "__true__"), ONE_EVENT),
        (_exactly_one("webhook", "path"), NEEDS_PATH),
        (_exactly_one("channel", "inbox"), NEEDS_INBOX),
    )

    type: Literal["schedule", "event", "webhook", "channel"]
    """What fires the trigger."""
    cron: ShortText | None = None
    """Five cron fields, such as "0 9 * * mon-fri", or a macro such as "@daily"."""
    interval: ShortText | None = None
    """A fixed distance between fires, such as 30s, 90m, 1h30m or 2d, counted from the moment of arming."""
    run_at: ShortText | None = None
    """One fire, at a time such as "2027-03-01T09:00:00Z". Without an offset it is local to timeZone."""
    time_zone: ShortText | None = None
    """The IANA time zone in which cron and runAt are read, such as Europe/Berlin. Default: the Project's."""
    jitter: ShortText | None = None
    """Delays every fire by one offset below this duration, which follows from the trigger's namespace and name."""
    once: bool = False
    """The trigger is finished after its first successful run."""
    catch_up: Literal["latest", "none"] = "latest"
    """What becomes of slots that passed while the operator was down: latest runs the newest one, none skips all."""
    catch_up_window: ShortText = "24h"
    """How late a fire may still start."""
    backend: Literal["timer", "cronJob"] = "timer"
    """With cronJob, a native CronJob fires the schedule, also while the operator is down."""
    event: Event | None = None
    """For an event trigger: the event."""
    on: Event | None = None
    """Paddock's name for event."""
    true: Event | None = None
    """What kubectl makes of an unquoted `on`."""
    of: ObjectName | None = None
    """For onRunSucceeded and onRunFailed: the Trigger, of the same project, whose runs are meant."""
    path: ShortText | None = None
    """For a webhook: the end of its URL, /hooks/<namespace>/<path>."""
    secret_name: ObjectName | None = None
    """For a webhook: one of the Project's webhookSecrets, with the key `secret`."""
    signature: Signature | None = None
    """For a webhook: how the sender proves that it knows the secret. There is no unsigned mode."""
    filter: Expression | None = None
    """For a webhook: a CEL expression on `body` and `headers`. A delivery for which it is false starts nothing."""
    merge_key: Expression | None = None
    """For a webhook: a CEL expression on `body` and `headers`. Deliveries with the same value make one run."""
    merge_window: ShortText = "10s"
    """With mergeKey: how long the first delivery waits for others."""
    inbox: ShortText | None = None
    """For a channel: one of the Project's inboxes."""

    @property
    def event_name(self) -> Event | None:
        return self.event or self.on or self.true

    @model_validator(mode="after")
    def _has_what_its_type_needs(self) -> Self:
        choices, complaint = {
            "schedule": ((self.cron, self.interval, self.run_at), ONE_TIMER),
            "event": ((self.event, self.on, self.true), ONE_EVENT),
            "webhook": ((self.path,), NEEDS_PATH),
            "channel": ((self.inbox,), NEEDS_INBOX),
        }[self.type]
        if sum(choice is not None for choice in choices) != 1:
            raise ValueError(complaint)
        return self


class Run(Spec):
    prompt: str | None = None
    """The instruction, which reaches the model letter for letter. At most 128 KiB."""
    prompt_file: ShortText | None = None
    """A .md file that holds the instruction, read afresh at each fire."""
    prompts_from: ObjectName | None = None
    """A ConfigMap that has promptFile as a key. Default: the file is in the workspace, under .paddock/."""
    prompt_dir: Literal["triggers", "schedules", "hooks"] = "triggers"
    """The folder under the workspace's .paddock/ that holds promptFile."""
    session: Literal["new", "resume"] = "new"
    """Whether each run starts a fresh conversation, or goes on with the trigger's own."""
    tools: Tools = []
    """The only tools that the agent has, such as [Read, Grep]. With none, a schedule has the Project's keeper.tools."""
    model: ShortText = ""
    """A model name or alias. Empty: the Project's keeper.model."""
    permission_mode: PermissionMode = "acceptEdits"
    """plan changes nothing. bypassPermissions frees the file tools from the workspace, if the Project allows it."""
    max_turns: Annotated[int, Field(ge=1, le=10_000)] = 30
    """The run fails once the model has answered this often without finishing."""
    max_spawn_depth: Annotated[int, Field(ge=0, le=8)] = 0
    """How many levels of runs a run may start with create_chat, none stronger than itself. At 0 that is absent."""
    self_management: bool = True
    """With false, runs have no tools to manage triggers even if the Project has selfManagement. True adds none."""
    timeout: ShortText = "30m"
    """The run is stopped and fails after this long."""
    idle_timeout: ShortText = "15m"
    """The run is stopped and fails once neither the model nor a tool has done anything for this long."""
    warm_up: ShortText | None = None
    """For a schedule: start the pod up to this long ahead, and hold the turn until it is due. At most 15m."""
    max_cost_usd: Annotated[float, Field(gt=0, le=100_000)] = 5
    """The most that one run may cost. This much of the Project's daily budget is reserved while it runs."""


class Concurrency(Spec):
    policy: Policy | None = None
    """What a fire does while the trigger's previous run is going: skip (the default for schedules), queue (for the
    rest), replace, or allow."""
    group: Annotated[str, Field(min_length=1, max_length=253)] | None = None
    """Runs of a project's triggers that share a group never overlap. A fire waits for the group's other triggers."""


class TriggerSpec(Spec):
    model_config = rules(
        (
            "has(self.run.prompt) != has(self.run.promptFile) "
            "|| (!has(self.run.prompt) && (self.trigger.type == 'channel' "
            "|| (has(self.trigger.event) && self.trigger.event == 'afterTurn') "
            "|| (has(self.trigger.on) && self.trigger.on == 'afterTurn') "
            "|| (has(self.trigger.__true__) && self.trigger.__true__ == 'afterTurn')))",
            ONE_PROMPT,
        )
    )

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

    @model_validator(mode="after")
    def _has_one_prompt(self) -> Self:
        prompts = (self.run.prompt is not None) + (self.run.prompt_file is not None)
        if prompts > 1 or (prompts == 0 and self.trigger.type != "channel" and self.trigger.event_name != "afterTurn"):
            raise ValueError(ONE_PROMPT)
        return self
