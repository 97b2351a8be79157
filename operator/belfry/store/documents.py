"""Values as JSON text that both databases take, whatever a model or a tool has written into them."""

import json

import orjson


def to_json(value: object) -> str:
    """NUL is kept, as an escape. A lone surrogate becomes U+FFFD, since no reader could encode it either."""
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def could_be_stored(*names: str | None) -> bool:
    """False for a name that no row has, and that a database would refuse to look for."""
    return all(name.isprintable() for name in names if name)
