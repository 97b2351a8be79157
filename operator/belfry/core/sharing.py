"""The operator holds every Trigger, and half of a parsed one is the same in all of them. That half is held once."""

from functools import lru_cache
from typing import TypeVar

from belfry.model.base import Record
from belfry.model.status import Condition

R = TypeVar("R", bound=Record)


def compacted(record: R) -> R:
    """Records never change, and a copy gets a set of its own, so the sharing cannot be told."""
    fields = vars(record)
    for name in record.model_fields_set:
        value = fields[name]
        if isinstance(value, Record):
            compacted(value)
        elif name == "conditions":
            value[:] = map(_shared_condition, value)
    object.__setattr__(record, "__pydantic_fields_set__", _shared_set(frozenset(record.model_fields_set)))
    return record


@lru_cache(maxsize=1024)
def _shared_set(names: frozenset[str]) -> set[str]:
    return set(names)


@lru_cache(maxsize=1024)
def _shared_condition(condition: Condition) -> Condition:
    return compacted(condition)
