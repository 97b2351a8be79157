"""Each session is a chat. It has a row of its own, so that no list has to group runs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, exists, select, tuple_, update

from belfry.model.base import Json, Record
from belfry.model.history import RunRecord
from belfry.model.inbound import Inbound, Queued
from belfry.store.bulk import RunKey, among, insert_rows
from belfry.store.documents import could_be_stored
from belfry.store.events import ProjectKey, of_project
from belfry.store.inbox import enqueue
from belfry.store.pages import Page, key_in, page_of, page_size
from belfry.store.runs import CURSOR
from belfry.store.tables import chats, runs

ChatKey = tuple[str, str]  # namespace and session
TITLE_CHARACTERS = 80


class Chat(Record):
    namespace: str
    id: str
    """The session's id."""
    project: str
    trigger: str
    """The trigger that began it, with whose grant a reply runs."""
    title: str
    created: datetime
    updated: datetime
    archived: bool


@dataclass(frozen=True, slots=True)
class Archiving:
    found: list[str]
    changed: list[str]
    fires: list[Queued]


def note_runs(connection: Connection, records: Iterable[RunRecord]) -> None:
    turns = [((run.namespace, run.session_id), run) for run in records if run.session_id and run.outcome != "Skipped"]
    rows: dict[ChatKey, Json] = {
        (row["namespace"], row["id"]): dict(row)
        for condition in among(chats.c.id, {key for key, _ in turns})
        for row in connection.execute(select(chats).where(condition)).mappings()
    }
    for key, run in turns:
        start, title = run.start_time or run.due_time, _title(run.prompt or "")
        blank = {"namespace": key[0], "id": key[1], "title": "", "created": start, "updated": start, "archived": False}
        row = rows.setdefault(key, blank | {"project": run.project})
        if row["project"] != run.project:  # a reply whose trigger moved while it waited
            continue
        if start <= row["created"]:
            row |= {"created": start, "trigger": run.trigger, "title": title or row["title"]}
        row["updated"] = max(row["updated"], start, run.finish_time or start)
        row["title"] = row["title"] or title
    insert_rows(connection, chats, list(rows.values()), replacing=True)


def listed(
    connection: Connection,
    project: ProjectKey,
    trigger: str | None,
    archived: bool | None,
    cursor: str | None,
    limit: int,
) -> Page[Chat]:
    if not could_be_stored(*project, trigger):
        return Page([])
    size = page_size(limit)
    query = select(chats).where(of_project(chats, project))
    if trigger is not None:
        query = query.where(chats.c.trigger == trigger)
    if archived is not None:
        query = query.where(chats.c.archived == archived)
    if cursor:
        query = query.where(tuple_(chats.c.updated, chats.c.id) < key_in(cursor, CURSOR))
    rows = connection.execute(query.order_by(chats.c.updated.desc(), chats.c.id.desc()).limit(size + 1))
    return page_of([_chat(dict(row)) for row in rows.mappings()], size, lambda chat: (chat.updated, chat.id))


def named(connection: Connection, project: ProjectKey, ids: Sequence[str]) -> list[Chat]:
    """In the order given, each once. The project is compared here, or SQLite would walk its index."""
    found = {
        row["id"]: _chat(dict(row))
        for condition in among(chats.c.id, ((project[0], each) for each in ids if could_be_stored(project[0], each)))
        for row in connection.execute(select(chats).where(condition)).mappings()
        if row["project"] == project[1]
    }
    return [found[each] for each in dict.fromkeys(ids) if each in found]


def archive(
    connection: Connection,
    project: ProjectKey,
    ids: Sequence[str],
    fires_for: Callable[[Chat], Sequence[Inbound]],
    *,
    archived: bool,
) -> Archiving:
    found = named(connection, project, ids)
    changed = [chat for chat in found if chat.archived != archived]
    for condition in among(chats.c.id, ((chat.namespace, chat.id) for chat in changed)):
        connection.execute(update(chats).where(condition).values(archived=archived))
    fires = [fire for chat in changed for fire in fires_for(chat)] if archived else []
    queued = [fire.queued for fire, new in zip(fires, enqueue(connection, fires), strict=True) if new]
    return Archiving([chat.id for chat in found], [chat.id for chat in changed], queued)


def chats_of(connection: Connection, keys: Iterable[RunKey]) -> set[ChatKey]:
    query = select(runs.c.namespace, runs.c.session_id)
    rows = (row for condition in among(runs.c.id, keys) for row in connection.execute(query.where(condition)))
    return {(row.namespace, row.session_id) for row in rows if row.session_id}


def drop_empty(connection: Connection, keys: Iterable[ChatKey]) -> None:
    has_runs = exists().where(runs.c.namespace == chats.c.namespace, runs.c.session_id == chats.c.id)
    for condition in among(chats.c.id, keys):
        connection.execute(delete(chats).where(condition, ~has_runs))


def _title(prompt: str) -> str:
    line = prompt.lstrip("# \t\r\n")[: TITLE_CHARACTERS + 1].partition("\n")[0]
    title = "".join(character if character.isprintable() else " " for character in line).strip()
    return title if len(title) <= TITLE_CHARACTERS else title[: TITLE_CHARACTERS - 1] + "…"


def _chat(row: Json) -> Chat:
    return Chat.model_validate(row | {"title": row["title"] or row["trigger"]})
