"""Triggers and Projects as the operator keeps them: parsed once, with nothing it does not use."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self, TypeVar

from pydantic import ValidationError

from belfry.core.jobs import Owner
from belfry.core.problems import Problem, shape_problems
from belfry.model.base import Json, Spec
from belfry.model.project import ProjectSpec
from belfry.model.status import TriggerStatus
from belfry.model.trigger import TriggerSpec

Key = tuple[str, str]  # namespace and name
S = TypeVar("S", bound=Spec)


def parse_spec(model: type[S], written: object) -> S | list[Problem]:
    try:
        return model.model_validate(written, by_name=False)
    except ValidationError as error:
        return shape_problems(error, "spec")


@dataclass(frozen=True, slots=True)
class Trigger:
    owner: Owner
    generation: int
    created: datetime
    deleting: bool
    spec: TriggerSpec | list[Problem]
    status: TriggerStatus

    @classmethod
    def read(cls, body: Json) -> Self:
        metadata = body["metadata"]
        return cls(
            owner=Owner(metadata["namespace"], metadata["name"], metadata["uid"]),
            generation=metadata["generation"],
            created=datetime.fromisoformat(metadata["creationTimestamp"]),
            deleting="deletionTimestamp" in metadata,
            spec=parse_spec(TriggerSpec, body.get("spec")),
            status=TriggerStatus.model_validate(body.get("status", {})),
        )

    @property
    def key(self) -> Key:
        return self.owner.namespace, self.owner.name

    @property
    def intent(self) -> object:
        """Differs whenever the user has changed what the trigger should do."""
        return self.owner.uid, self.generation, self.deleting


@dataclass(frozen=True, slots=True)
class Project:
    name: str
    spec: ProjectSpec | list[Problem]

    @classmethod
    def read(cls, body: Json) -> Self:
        return cls(body["metadata"]["name"], parse_spec(ProjectSpec, body.get("spec", {})))


# What all triggers of a namespace share while it has no Project.
IMPLICIT_PROJECT = Project("", ProjectSpec())
