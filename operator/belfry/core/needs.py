"""The Secrets and ConfigMaps without which a trigger's run could not work."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from belfry.core.git_remotes import is_ssh
from belfry.core.problems import NotReady
from belfry.core.resources import Project, Trigger
from belfry.core.tools import mcp_server_of
from belfry.model import names
from belfry.model.pods import Git, PodSettings
from belfry.model.project import ProjectSpec
from belfry.model.trigger import TriggerSpec

# The keys that have a value, or why the object has none to show.
Found = frozenset[str] | str


@dataclass(frozen=True, slots=True)
class Need:
    kind: Literal["Secret", "ConfigMap"]
    name: str
    key: str
    other_keys: tuple[str, ...] = ()
    """Any of these will do in place of `key`."""
    field: str | None = None
    """The field of the Project that asks for it."""

    def unmet_by(self, found: Found) -> NotReady | None:
        keys = (self.key, *self.other_keys)
        if not isinstance(found, str) and not found.isdisjoint(keys):
            return None
        fault = found if isinstance(found, str) else "lacks its key"
        reason = f"{self.kind}Missing" if self.kind == "Secret" or self.field else "PromptMissing"
        asker = f" (the Project's {self.field})" if self.field else ""
        return NotReady(
            reason, f'the {self.kind} "{self.name}"{asker} {fault}; it needs a value for {" or ".join(keys)}'
        )


def needs(trigger: Trigger, project: Project | None) -> Iterator[Need]:
    if project is None or isinstance(project.spec, list) or isinstance(trigger.spec, list):
        return
    yield Need("Secret", project.spec.credentials.secret_name, names.MODEL_KEY)
    when, run = trigger.spec.trigger, trigger.spec.run
    if when.type == "webhook" and when.secret_name and when.secret_name in project.spec.webhook_secrets:
        yield Need("Secret", when.secret_name, names.WEBHOOK_KEY, field="webhookSecrets")
    if run.prompts_from and run.prompt_file:
        yield Need("ConfigMap", run.prompts_from, run.prompt_file)
    if project.spec.workspace.git:
        yield from _checkout_needs(project.spec.workspace.git)
    yield from _variable_needs(project.spec.pod)
    if project.spec.mcp_servers:
        yield from _server_needs(trigger.spec, project.spec)


def _checkout_needs(git: Git) -> Iterator[Need]:
    if git.secret_name and is_ssh(git.url):
        yield Need("Secret", git.secret_name, "ssh-privatekey", field="workspace.git")
        yield Need("Secret", git.secret_name, "known_hosts", field="workspace.git")
    elif git.secret_name:
        # A public repository behind a private CA needs only the certificate.
        yield Need("Secret", git.secret_name, "token", ("password", "ca.crt"), "workspace.git")


def _variable_needs(pod: PodSettings) -> Iterator[Need]:
    for source in filter(None, (variable.value_from for variable in pod.env)):
        if ref := source.secret_key_ref:
            yield Need("Secret", ref.name, ref.key, field="pod.env")
        if ref := source.config_map_key_ref:
            yield Need("ConfigMap", ref.name, ref.key, field="pod.env")


def _server_needs(spec: TriggerSpec, project: ProjectSpec) -> Iterator[Need]:
    """Only of granted servers, since no other is in the run's pod. Neither spec has been checked yet."""
    tools = spec.run.tools or (project.keeper.tools if spec.trigger.type == "schedule" else None) or []
    granted = {mcp_server_of(tool.strip()) for tool in tools}
    for name, server in project.mcp_servers.items():
        if name in granted:
            for ref in (*server.secret_headers.values(), *server.secret_env.values()):
                yield Need("Secret", ref.name, ref.key, field=f"mcpServers.{name}")
