"""Listing, reading, replying to and archiving chats."""

import asyncio
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import uuid4

from belfry.controller.running import Controller
from belfry.core.inbound import event_of, inbound, is_listening
from belfry.core.prompts import check_prompt
from belfry.core.resources import Trigger
from belfry.formats.object_names import object_name
from belfry.model.base import Record
from belfry.model.history import RunRecord
from belfry.model.inbound import Inbound
from belfry.service.access import Scope
from belfry.service.callers import ACT, READ_OUTPUT, Right
from belfry.service.cancellation import require_not_cancelled
from belfry.service.errors import Forbidden, Invalid, NotFound, NotRunnable
from belfry.service.messages import Message, messages_in
from belfry.service.run_callers import RunCaller
from belfry.service.visibility import is_readable, is_visible
from belfry.store.store import Archiving, Chat, StoreDown

MOST_ARCHIVED_AT_ONCE = 500


class ChatList(Record):
    chats: list[Chat]
    cursor: str | None


class RunMessages(Record):
    run: RunRecord
    """With its cause, and the tools and permission mode that it had."""
    messages: list[Message]


class Conversation(Record):
    chat: Chat
    runs: list[RunMessages]
    cursor: str | None


class Replied(Record):
    run_id: str
    session_id: str
    repeated: bool
    """Whether the idempotency key had been used before, in which case nothing more was queued."""


class Chats:
    def __init__(self, controller: Controller) -> None:
        self._store, self._world, self._inbox = controller.store, controller.world, controller.inbox
        self._status_of = controller.status_of

    async def listed(
        self,
        scope: Scope,
        *,
        trigger: str | None = None,
        archived: bool | None = None,
        cursor: str | None = None,
        limit: int = 50,
    ) -> ChatList:
        named = object_name(trigger) if trigger else None
        page = await self._store.chats(scope.key, trigger=named, archived=archived, cursor=cursor, limit=limit)
        return ChatList(chats=await self._open_to(scope, page.items), cursor=page.cursor)

    async def read(
        self, scope: Scope, chat_id: str, *, newest_first: bool = False, cursor: str | None = None, limit: int = 200
    ) -> Conversation:
        await scope.require(READ_OUTPUT)
        page = await self._store.conversation(
            scope.namespace, chat_id, newest_first=newest_first, cursor=cursor, limit=limit
        )
        # Checked afterwards, so that it holds for a run that has joined the chat meanwhile too.
        chat = await self._chat(scope, chat_id)
        runs = [RunMessages(run=part.record, messages=messages_in(part.entries)) for part in page.items]
        return Conversation(chat=chat, runs=runs, cursor=page.cursor)

    async def reply(self, scope: Scope, chat_id: str, text: str, idempotency_key: str | None = None) -> Replied:
        chat = await self._chat(scope, chat_id)
        await scope.require(Right(ACT.verb, chat.trigger))
        try:
            text.encode()
            check_prompt(text)
        except UnicodeError:
            raise Invalid("The message is not valid Unicode") from None
        except ValueError as error:
            raise Invalid(f"The message {error}") from None
        trigger = self._trigger_behind(chat)
        scope.require_cover(trigger)
        key = json.dumps([chat.id, scope.caller.name, idempotency_key or uuid4().hex])
        by, now = scope.caller, datetime.now(UTC)
        fire = inbound(trigger, "reply", key, text, now, depth=by.depth, ceiling=by.ceiling, session_id=chat.id)
        new = await self._inbox.accept(trigger, fire)
        return Replied(run_id=fire.queued.id, session_id=chat.id, repeated=not new)

    async def archive(self, scope: Scope, chat_id: str, *, archived: bool = True) -> bool:
        """Returns whether that was a change."""
        outcome = await self._archive(scope, [chat_id], archived=archived)
        if not outcome.found:
            raise NotFound(f"No such chat: {chat_id}")
        return bool(outcome.changed)

    async def archive_many(self, scope: Scope, chat_ids: Sequence[str], *, archived: bool = True) -> list[str]:
        """Returns the ids of those that changed. An unknown one is passed over."""
        if len(chat_ids) > MOST_ARCHIVED_AT_ONCE:
            raise Invalid(f"{len(chat_ids):,} chats are named, and the limit is {MOST_ARCHIVED_AT_ONCE}")
        return (await self._archive(scope, chat_ids, archived=archived)).changed

    async def _archive(self, scope: Scope, chat_ids: Sequence[str], *, archived: bool) -> Archiving:
        await scope.require(ACT)
        if scope.caller.ceiling:
            for chat_id in chat_ids:
                await self._chat(scope, chat_id)
        hooks = self._archive_hooks(scope) if archived else []
        for hook in hooks:
            scope.require_cover(hook)

        def fires_for(chat: Chat) -> list[Inbound]:
            told = {"event": "onArchive", "project": chat.project, "chat": chat.id}
            payload = json.dumps(told | {"title": chat.title, "trigger": chat.trigger}, ensure_ascii=False)
            # The change of state is what happens only once, so each is an event with a key of its own.
            key, now, by = uuid4().hex, datetime.now(UTC), scope.caller
            return [inbound(hook, "onArchive", key, payload, now, depth=by.depth, ceiling=by.ceiling) for hook in hooks]

        async def commit() -> Archiving:
            try:
                outcome = await self._store.archive(scope.key, chat_ids, fires_for, archived=archived)
            except StoreDown:
                self._inbox.doubt()
                raise
            self._inbox.note_stored(outcome.fires)
            return outcome

        # A caller that goes away must not leave fires that are stored and that the inbox has not heard of.
        return await asyncio.shield(commit())

    def _archive_hooks(self, scope: Scope) -> list[Trigger]:
        hooks = self._world.hooks_of(*scope.key)
        return [hook for hook in hooks if event_of(hook) == "onArchive" and is_listening(hook, self._status_of(hook))]

    async def _chat(self, scope: Scope, chat_id: str) -> Chat:
        chat = await self._store.chat(scope.key, chat_id)
        if chat is None or not is_visible(scope.caller, chat.trigger):
            raise NotFound(f"No such chat: {chat_id}")
        if not await self._open_to(scope, [chat]):
            raise Forbidden(f"The chat has had a stronger grant than {scope.caller.name}")
        return chat

    async def _open_to(self, scope: Scope, chats: list[Chat]) -> list[Chat]:
        if not isinstance(caller := scope.caller, RunCaller):
            return chats
        visible = [chat for chat in chats if is_visible(caller, chat.trigger)]
        past = await self._store.grants_of_sessions(scope.namespace, [chat.id for chat in visible])
        closed = {run.session_id for run in past if not is_readable(caller, run)}
        return [chat for chat in visible if chat.id not in closed]

    def _trigger_behind(self, chat: Chat) -> Trigger:
        trigger = self._world.triggers.get((chat.namespace, chat.trigger))
        began = f"The trigger {chat.trigger}, which began this chat,"
        if trigger is None or trigger.deleting:
            raise NotRunnable(f"{began} is gone, so there is no grant for a reply to run with")
        if trigger.project != chat.project:
            raise NotRunnable(f"{began} is no longer in the project {chat.project}")
        if event_of(trigger) == "afterTurn":
            raise NotRunnable(f"{began} is a curator, which takes no replies")
        require_not_cancelled(trigger, NotRunnable)
        return trigger
