"""The value of a ConfigMap's key as text."""

from belfry.formats.limits import MAX_FILE_BYTES
from belfry.formats.trees import Unparsable


def file_text(content: str | bytes) -> str:
    """Raises Unparsable."""
    raw = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    if len(raw) > MAX_FILE_BYTES:
        raise Unparsable(None, f"is larger than the limit of {MAX_FILE_BYTES:,} bytes; split it")
    return decoded(raw)


def decoded(raw: bytes) -> str:
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Unparsable(error.object.count(b"\n", 0, error.start) + 1, "is not UTF-8; save it as UTF-8") from None
