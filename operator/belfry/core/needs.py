"""The Secrets and ConfigMaps without which a trigger's run could not work."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from belfry.core.problems import NotReady
from belfry.core.resources import Project, Trigger
from belfry.model import names

# The keys that have a value, or why the object has none to show.
Found = frozenset[str] | str


@dataclass(frozen=True, slots=True)
class Need:
    kind: Literal["Secret", "ConfigMap"]
    name: str
    key: str

    def unmet_by(self, found: Found) -> NotReady | None:
        if not isinstance(found, str) and self.key in found:
            return None
        fault = found if isinstance(found, str) else "lacks its key"
        reason = "SecretMissing" if self.kind == "Secret" else "PromptMissing"
        return NotReady(reason, f'the {self.kind} "{self.name}" {fault}; it needs a value for {self.key}')


def needs(trigger: Trigger, project: Project | None) -> Iterator[Need]:
    if project is None or isinstance(project.spec, list) or isinstance(trigger.spec, list):
        return
    yield Need("Secret", project.spec.credentials.secret_name, names.MODEL_KEY)
    run = trigger.spec.run
    if run.prompts_from and run.prompt_file:
        yield Need("ConfigMap", run.prompts_from, run.prompt_file)
