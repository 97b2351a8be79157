"""Keyset paging: a cursor is the sort key of the last item, so a deep page costs what the first does."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from belfry.store.documents import to_json
from belfry.store.errors import BadCursor

LARGEST_PAGE = 1000
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    items: list[T]
    cursor: str | None = None
    """Asks for the next page. None on the last."""


def page_size(limit: int) -> int:
    return max(1, min(limit, LARGEST_PAGE))


def page_of(found: list[T], size: int, key: Callable[[T], object]) -> Page[T]:
    """`found` has more than `size` items if there is a next page."""
    if len(found) <= size:
        return Page(found)
    return Page(found[:size], cursor_for(key(found[size - 1])))


def cursor_for(key: object) -> str:
    return urlsafe_b64encode(to_json(key).encode()).decode().rstrip("=")


def key_in(cursor: str, shape: TypeAdapter[T]) -> T:
    try:
        return shape.validate_json(urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise BadCursor from None
