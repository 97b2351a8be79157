"""From the name of an entry to the name of its Trigger."""

import re

from belfry.core.jobs import digest
from belfry.formats.limits import MAX_NAME_CHARACTERS

_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_OBJECT_NAME = re.compile(rf"{_LABEL}(\.{_LABEL})*")
_LONGEST_STEM = 40


def is_object_name(name: str) -> bool:
    return len(name) <= MAX_NAME_CHARACTERS and _OBJECT_NAME.fullmatch(name) is not None


def object_name(written: str) -> str:
    """Depends on nothing but the name, so that no other entry can change it. The hash keeps Tidy and TIDY apart."""
    if is_object_name(written):
        return written
    stem = "-".join(re.findall("[a-z0-9]+", written.lower()))[:_LONGEST_STEM].rstrip("-")
    return f"{stem or 'trigger'}-{digest(ascii(written)[1:-1], 8)}"
