"""Who is calling. Operations ask a Caller what it may do, and never which kind it is."""

from dataclasses import dataclass
from typing import Protocol

from belfry.cluster.reviews import Reviews, User
from belfry.core.resources import Trigger
from belfry.model import names
from belfry.model.inbound import Ceiling


@dataclass(frozen=True, slots=True)
class Right:
    """What a call needs, in the words of RBAC."""

    verb: str
    name: str = ""
    """Of the one object that it concerns, so that a Role with resourceNames can grant it."""
    group: str = names.GROUP
    resource: str = "triggers"
    subresource: str = ""

    def __str__(self) -> str:
        kind = ".".join(filter(None, (self.resource, self.group)))
        return f"{self.verb} {'/'.join(filter(None, (kind, self.subresource, self.name)))}"


SEE = Right("list")
ACT = Right("patch")
# A transcript holds what the agent read, as its pod's log may. Seeing the triggers is not enough for that.
READ_OUTPUT = Right("get", group="", resource="pods", subresource="log")


class Caller(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def depth(self) -> int:
        """Of the fires that it causes: 0 for a person, and one more than its own for a run."""

    @property
    def ceiling(self) -> Ceiling | None:
        """The most that a fire which it causes may run with. None for a person."""

    async def may(self, right: Right, namespace: str, project: str) -> bool: ...

    def covers(self, trigger: Trigger) -> bool:
        """Whether it may cause a run with that trigger's grant."""


@dataclass(frozen=True, slots=True)
class KubernetesUser:
    user: User
    reviews: Reviews
    depth: int = 0
    ceiling: None = None

    @property
    def name(self) -> str:
        return str(self.user.info["username"])

    async def may(self, right: Right, namespace: str, project: str) -> bool:
        """RBAC knows no projects: the namespace is the trust boundary."""
        what = {"group": right.group, "resource": right.resource, "subresource": right.subresource, "name": right.name}
        return await self.reviews.allows(self.user, what | {"namespace": namespace, "verb": right.verb})

    def covers(self, trigger: Trigger) -> bool:
        """Whoever may write a Trigger can give it any grant up to the Project's ceiling."""
        return True
