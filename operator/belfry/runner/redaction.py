"""Keeps secrets out of what is logged and stored. It stops accidents; an agent that means to can disguise a value."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

REDACTED = "[redacted]"
# Anything shorter, such as "true" or "admin", is all over ordinary text.
MIN_SECRET_CHARACTERS = 8
_BASE64_LINE_LENGTHS = (76, 64)  # of the base64 and openssl commands
_SURROGATES = re.compile("[\ud800-\udfff]")


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        values = [secret.strip() for secret in secrets if len(secret.strip()) >= MIN_SECRET_CHARACTERS]
        forms = {form for value in values for form in _forms(value) if len(form) >= MIN_SECRET_CHARACTERS}
        self._forms = sorted(forms, key=len, reverse=True)

    def text(self, text: str) -> str:
        """Call this before cutting a text: half a secret is no longer recognised."""
        for form in self._forms:
            text = text.replace(form, REDACTED)
        return text

    def json(self, value: Any) -> Any:
        """Also replaces lone surrogates, which neither UTF-8 nor a database can hold."""
        match value:
            case str():
                return _SURROGATES.sub("\ufffd", self.text(value))
            case list():
                return [self.json(item) for item in value]
            case dict():
                return {self.json(key): self.json(item) for key, item in value.items()}
        return value


def _forms(secret: str) -> Iterator[str]:
    # Line by line too, since tools number, indent and pick lines.
    for part in {secret, *map(str.strip, secret.splitlines())}:
        if len(part) < MIN_SECRET_CHARACTERS:
            continue
        escaped = json.dumps(part)[1:-1]
        yield from (part, escaped, escaped.replace("/", "\\/"), json.dumps(escaped)[1:-1])
        yield json.dumps(part, ensure_ascii=False)[1:-1]
        raw = part.encode(errors="surrogateescape")
        for encoded in (quote(raw), quote(raw, safe=""), quote(raw, safe="!*'()"), quote_plus(raw)):
            yield from (encoded, re.sub("%..", lambda escape: escape[0].lower(), encoded))
    yield from _base64_forms(secret.encode(errors="surrogateescape"))


def _base64_forms(secret: bytes) -> Iterator[str]:
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(secret).decode()
        # Within a longer text, as in "user:token", the encoding depends on the offset, and at its ends on neighbours.
        for offset, shared in ((0, 0), (1, 2), (2, 3)):
            yield encode(bytes(offset) + secret).decode()[shared : (offset + len(secret)) * 8 // 6]
    encoded = base64.b64encode(secret).decode()[: len(secret) * 8 // 6]
    for length in _BASE64_LINE_LENGTHS:
        yield from (encoded[start : start + length] for start in range(0, len(encoded), length))
