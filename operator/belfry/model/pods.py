"""The parts of a Project that shape the pod of a run."""

from typing import Annotated, Literal, Self

from pydantic import Field, WithJsonSchema, model_validator

from belfry.model.base import ObjectName, ShortText, Spec, rules

LongText = Annotated[str, Field(max_length=32_768)]
EnvName = Annotated[str, Field(max_length=256, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Quantity = Annotated[str | int, WithJsonSchema({"x-kubernetes-int-or-string": True})]

ONE_WORKSPACE = "a workspace has at most one of git and persistentVolumeClaim"
ONE_TRANSPORT = "an MCP server needs exactly one of url and command"
ONE_VALUE = "a variable has at most one of value and valueFrom"


class KeyRef(Spec):
    name: ObjectName
    """The name of the object, in this namespace."""
    key: Annotated[str, Field(max_length=253, pattern=r"^[-._a-zA-Z0-9]+$")]
    """The key in it."""


class Git(Spec):
    url: Annotated[str, Field(max_length=2048)]
    """An https://, http:// or ssh:// URL, or user@host:path, with no credentials in it."""
    branch: ShortText | None = None
    """Default: the remote's default branch."""
    secret_name: ObjectName | None = None
    """A Secret with `token` (or `password`) and optionally `username` and `ca.crt`; or with `ssh-privatekey` and
    `known_hosts`. Only the checkout sees it."""
    depth: Annotated[int, Field(ge=0, le=1_000_000)] = 50
    """How many commits to fetch. 0 fetches all."""


class Claim(Spec):
    claim_name: ObjectName
    """A PersistentVolumeClaim in this namespace."""


class Workspace(Spec):
    model_config = rules(("!(has(self.git) && has(self.persistentVolumeClaim))", ONE_WORKSPACE))

    git: Git | None = None
    """Each run gets a fresh checkout."""
    persistent_volume_claim: Claim | None = None
    """All runs share this volume. Its .paddock/ is read-only for all but keeper runs."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.git and self.persistent_volume_claim:
            raise ValueError(ONE_WORKSPACE)
        return self


class McpServer(Spec):
    model_config = rules(("has(self.url) != has(self.command)", ONE_TRANSPORT))

    type: Literal["http", "stdio"] | None = None
    """As in .mcp.json. It follows from url or command."""
    url: Annotated[str, Field(max_length=2048)] | None = None
    """A server that speaks streamable HTTP."""
    headers: Annotated[dict[str, LongText], Field(max_length=32)] = {}
    """Sent with each request."""
    secret_headers: Annotated[dict[str, KeyRef], Field(max_length=32)] = {}
    """Headers whose values are in Secrets. The agent never sees them."""
    command: ShortText | None = None
    """A program in pod.image that speaks stdio. It runs in a container of its own, in the workspace."""
    args: Annotated[list[LongText], Field(max_length=256)] = []
    """The program's arguments."""
    env: Annotated[dict[str, LongText], Field(max_length=128)] = {}
    """The program's environment."""
    secret_env: Annotated[dict[str, KeyRef], Field(max_length=128)] = {}
    """Variables whose values are in Secrets. The agent never sees them."""

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise ValueError(ONE_TRANSPORT)
        return self


class ValueFrom(Spec):
    model_config = rules(("has(self.secretKeyRef) != has(self.configMapKeyRef)", "valueFrom needs exactly one source"))

    secret_key_ref: KeyRef | None = None
    """The agent can read this value. It is redacted from logs and transcripts."""
    config_map_key_ref: KeyRef | None = None
    """A key of a ConfigMap."""


class EnvVar(Spec):
    model_config = rules(("!(has(self.value) && has(self.valueFrom))", ONE_VALUE))

    name: EnvName
    """The variable's name."""
    value: LongText | None = None
    """Its value, as written."""
    value_from: ValueFrom | None = None
    """Where its value is."""


class Resources(Spec):
    requests: dict[str, Quantity] = {}
    """As in a container. Default: 100m of CPU and 256Mi of memory."""
    limits: dict[str, Quantity] = {}
    """As in a container. Default: 2Gi of memory."""


class Toleration(Spec):
    key: ShortText | None = None
    """The taint's key."""
    operator: Literal["Equal", "Exists"] | None = None
    """How the taint's value is compared."""
    value: ShortText | None = None
    """The taint's value."""
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None
    """The taint's effect."""
    toleration_seconds: int | None = None
    """How long a NoExecute taint is borne."""


class PodSettings(Spec):
    image: Annotated[str, Field(max_length=512)] | None = None
    """The image of the agent and of stdio MCP servers. Build it FROM Belfry's agent image."""
    env: Annotated[list[EnvVar], Field(max_length=128)] = []
    """Variables of the agent's container. This is how a run is handed a secret on purpose."""
    resources: Resources = Resources()
    """Of the agent's container."""
    service_account_name: ObjectName | None = None
    """The pod's ServiceAccount. Its Kubernetes API token is not mounted."""
    node_selector: Annotated[dict[str, ShortText], Field(max_length=64)] = {}
    """As in a pod."""
    tolerations: Annotated[list[Toleration], Field(max_length=64)] = []
    """As in a pod."""
    labels: Annotated[dict[str, ShortText], Field(max_length=64)] = {}
    """Added to the pod's labels."""
