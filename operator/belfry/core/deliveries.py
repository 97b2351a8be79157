"""A webhook delivery whose signature holds: which event it is, and what filters and the agent see of it."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from urllib.parse import unquote_to_bytes

from belfry.core.signatures import TOKENS, Headers
from belfry.model.trigger import Signature

MOST_BYTES_SHOWN = 256 * 1024
EVENT_HEADERS = ("x-github-event", "x-gitlab-event")
CREDENTIAL_HEADER = re.compile("authorization|cookie|signature|token|secret")


@dataclass(frozen=True)
class Delivery:
    scheme: Signature
    headers: Headers
    body: bytes

    @property
    def is_ping(self) -> bool:
        return self.scheme == "github" and self.headers.get("x-github-event") == "ping"

    @cached_property
    def key(self) -> str:
        """Made only of what a replay cannot change, which rules out GitHub's delivery id."""
        if self.scheme == "standard":
            return f"id:{self.headers['webhook-id']}"
        if self.scheme in TOKENS and (given := self.headers.get("idempotency-key")):
            return f"id:{given}"
        return f"body:{sha256(self.body).hexdigest()}"

    @cached_property
    def document(self) -> bytes:
        """GitHub's form encoding is known by the body, since Content-Type is not signed."""
        if self.scheme == "github" and self.body.startswith(b"payload="):
            field = self.body.removeprefix(b"payload=").partition(b"&")[0]
            return unquote_to_bytes(field.replace(b"+", b" ")).removeprefix(BOM_UTF8)
        return self.body.removeprefix(BOM_UTF8)

    @cached_property
    def visible_headers(self) -> Headers:
        """Without credentials, or whoever may write a filter could read them out of its errors."""
        return {name: value for name, value in self.headers.items() if not CREDENTIAL_HEADER.search(name)}

    @cached_property
    def payload(self) -> str:
        names = (self.headers.get(header, "") for header in EVENT_HEADERS)
        # GitHub does not sign the name, so it is given no room for a sentence.
        event = next((f"Event: {name}\n\n" for name in names if re.fullmatch(r"[A-Za-z0-9_. -]{1,48}", name)), "")
        text = self.document[:MOST_BYTES_SHOWN].decode(errors="replace").replace("\0", "\ufffd")
        left_out = len(self.document) - MOST_BYTES_SHOWN
        return event + text + (f"\n\n[{left_out:,} more bytes were left out]" if left_out > 0 else "")
