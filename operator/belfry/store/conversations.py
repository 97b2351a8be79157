"""Reads a chat a page at a time: its runs, each with its transcript."""

import json
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, TypeAdapter
from sqlalchemy import Connection, select, tuple_

from belfry.model.base import Json
from belfry.model.history import RunRecord
from belfry.store.chats import ChatKey
from belfry.store.documents import could_be_stored
from belfry.store.pages import Page, cursor_for, key_in, page_size
from belfry.store.reports import LAST_POSITION, of_run
from belfry.store.runs import StorableName, StorableTime, in_project
from belfry.store.tables import chats, entries, runs

# A page ends with the entry that takes it past this.
PAGE_CHARACTERS = 4 << 20
CURSOR = TypeAdapter(tuple[StorableTime, StorableName, Annotated[int, Field(ge=0, le=LAST_POSITION)]])


@dataclass(frozen=True, slots=True)
class ChatRun:
    record: RunRecord
    """Without its prompt."""
    entries: list[Json]


def page(connection: Connection, chat: ChatKey, cursor: str | None, limit: int, *, newest_first: bool) -> Page[ChatRun]:
    """The cursor names the first entry of the next page. A run with no entries counts as one."""
    if not could_be_stored(*chat):
        return Page([])
    room, characters = page_size(limit), PAGE_CHARACTERS
    order = runs.c.start_time, runs.c.id
    query = select(*order, runs.c.record).where(runs.c.namespace == chat[0], runs.c.session_id == chat[1])
    owner = select(chats.c.project).where(chats.c.namespace == chat[0], chats.c.id == chat[1])
    query = query.where(in_project(connection.scalar(owner) or ""))
    begun: dict[str, int] = {}
    if cursor:
        time, name, position = key_in(cursor, CURSOR)
        query = query.where(tuple_(*order) <= (time, name) if newest_first else tuple_(*order) >= (time, name))
        begun[name] = position
    query = query.order_by(*(column.desc() if newest_first else column for column in order)).limit(room + 1)

    found: list[ChatRun] = []
    for run in connection.execute(query).all():
        if room <= 0 or characters <= 0:
            return Page(found, cursor_for((run.start_time, run.id, 0)))
        found.append(part := ChatRun(RunRecord.model_validate_json(run.record), []))
        rest = select(entries).where(of_run(entries, (chat[0], run.id)), entries.c.position >= begun.get(run.id, 0))
        with connection.execute(rest.order_by(entries.c.position), execution_options={"yield_per": 20}) as rows:
            for row in rows:
                if len(part.entries) == room or characters <= 0:
                    return Page(found, cursor_for((run.start_time, run.id, row.position)))
                part.entries.append(json.loads(row.entry))
                characters -= len(row.entry)
        room -= len(part.entries) or 1
    return Page(found)
