"""How the sender of a webhook proves that it knows the secret."""

import hmac
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from datetime import datetime, timedelta
from hashlib import sha256

from belfry.model.trigger import Signature

Headers = Mapping[str, str]  # names in lower case, values read as Latin-1

TOLERANCE = timedelta(minutes=5)
PROOF_HEADERS: dict[Signature, str] = {
    "github": "x-hub-signature-256",
    "gitlab": "x-gitlab-token",
    "standard": "webhook-signature",
    "bearer": "authorization",
}
# These send the secret itself, so they can be checked before the body is read.
TOKENS: tuple[Signature, ...] = ("gitlab", "bearer")


def key_of(scheme: Signature, secret: bytes) -> bytes:
    """Raises ValueError for a secret that can prove nothing."""
    key = secret.rstrip(b"\r\n")
    if not key.strip():
        raise ValueError("is blank")
    if scheme != "standard":
        return key
    encoded = key.removeprefix(b"whsec_").rstrip(b"=")
    if not re.fullmatch(rb"[A-Za-z0-9+/]+", encoded) or len(encoded) % 4 == 1:
        raise ValueError("is not whsec_ followed by base64")
    return b64decode(encoded + b"=" * (-len(encoded) % 4))


def is_signed(scheme: Signature, key: bytes, headers: Headers, body: bytes, now: datetime) -> bool:
    proof = headers.get(PROOF_HEADERS[scheme], "").encode("latin-1")
    if not key or not proof:
        return False
    match scheme:
        case "github":
            return _same(proof, b"sha256=" + hmac.digest(key, body, "sha256").hex().encode())
        case "gitlab":
            return _same(proof, key)
        case "bearer":
            kind, _, token = proof.partition(b" ")
            return kind.lower() == b"bearer" and _same(token.strip(), key)
        case "standard":
            return _is_standard(key, proof, headers, body, now)


def _is_standard(key: bytes, proofs: bytes, headers: Headers, body: bytes, now: datetime) -> bool:
    message, sent = headers.get("webhook-id", ""), headers.get("webhook-timestamp", "")
    if not message or not re.fullmatch(r"[0-9]{1,12}", sent):
        return False
    if abs(now.timestamp() - int(sent)) > TOLERANCE.total_seconds():
        return False
    expected = b"v1," + b64encode(hmac.digest(key, f"{message}.{sent}.".encode("latin-1") + body, "sha256"))
    # A sender that is changing its secret signs with both.
    return any(hmac.compare_digest(proof, expected) for proof in proofs.split())


def _same(offered: bytes, expected: bytes) -> bool:
    """By their digests, so that the time taken does not give away a token's length either."""
    return hmac.compare_digest(sha256(offered).digest(), sha256(expected).digest())
