"""A ConfigMap that is labelled as a source of Triggers."""

import re
from base64 import b64decode
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from belfry.model import names
from belfry.model.base import Json

# The suffix that Kustomize gives a generated ConfigMap, in the alphabet that it uses.
_CONTENT_HASH = re.compile(r"-[2456789bcdfghkmt]{10}$")


def lineage(name: str, slug: str) -> tuple[str, str]:
    """The same for all versions of one source."""
    return _CONTENT_HASH.sub("", name), slug


@dataclass(frozen=True, slots=True)
class ConfigMap:
    name: str
    uid: str
    slug: str
    age: tuple[datetime, int]
    """Orders ConfigMaps, oldest first, even within one second."""
    deleting: bool
    files: dict[str, str | bytes]

    @classmethod
    def read(cls, body: Json) -> Self:
        metadata = body["metadata"]
        return cls(
            name=metadata["name"],
            uid=metadata["uid"],
            slug=metadata["labels"][names.PROJECT_LABEL],
            age=(datetime.fromisoformat(metadata["creationTimestamp"]), int(metadata["resourceVersion"])),
            deleting="deletionTimestamp" in metadata,
            files=body.get("data", {}) | {key: b64decode(value) for key, value in body.get("binaryData", {}).items()},
        )

    @property
    def found(self) -> frozenset[str]:
        return frozenset(key for key, value in self.files.items() if value)

    def reference(self) -> Json:
        return {"apiVersion": "v1", "kind": "ConfigMap", "name": self.name, "uid": self.uid}
