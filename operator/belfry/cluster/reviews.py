"""Who a token belongs to. Kubernetes decides, and its answers are remembered for a moment."""

from dataclasses import dataclass
from hashlib import sha256
from time import monotonic

from belfry.cluster.client import Client
from belfry.model.base import Json

REMEMBERED_SECONDS = 10
MOST_REMEMBERED = 4096
MAX_TOKEN_CHARACTERS = 16_384


class Unauthenticated(Exception):
    pass


@dataclass(frozen=True, slots=True)
class BoundPod:
    namespace: str
    name: str
    uid: str


@dataclass(frozen=True, slots=True)
class User:
    info: Json
    """As a TokenReview gives it."""

    @property
    def pod(self) -> BoundPod | None:
        extra, parts = self.info.get("extra", {}), self.info["username"].split(":")
        name, uid = (extra.get(f"authentication.kubernetes.io/pod-{part}") for part in ("name", "uid"))
        if name and uid and parts[:2] == ["system", "serviceaccount"]:
            return BoundPod(parts[2], name[0], uid[0])
        return None


class Reviews:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._answers: dict[bytes, tuple[float, Json]] = {}

    async def user(self, token: str, audience: str) -> User:
        """Raises Unauthenticated."""
        if not 0 < len(token) <= MAX_TOKEN_CHARACTERS:
            raise Unauthenticated("send a Kubernetes token as `Authorization: Bearer <token>`")
        status = await self._review("authentication.k8s.io", "tokenreviews", {"token": token, "audiences": [audience]})
        if not status.get("authenticated") or audience not in status.get("audiences", []):
            raise Unauthenticated("Kubernetes does not accept the token")
        return User(status["user"])

    async def _review(self, group: str, plural: str, spec: Json) -> Json:
        key, now = sha256(repr(spec).encode()).digest(), monotonic()
        if (known := self._answers.get(key)) and known[0] > now:
            return known[1]
        status: Json = (await self._client.request("POST", f"/apis/{group}/v1/{plural}", {"spec": spec}))["status"]
        self._answers.pop(key, None)
        self._answers[key] = now + REMEMBERED_SECONDS, status
        if len(self._answers) > MOST_REMEMBERED:
            del self._answers[next(iter(self._answers))]
        return status
