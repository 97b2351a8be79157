"""The runs that a run starts. Each waits in the inbox with its depth, and with its starter's grant as a ceiling."""

import json
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import uuid4

from belfry.controller.running import Controller
from belfry.core.grants import for_a_child
from belfry.core.inbound import event_of, inbound
from belfry.core.prompts import check_prompt
from belfry.core.sessions import fresh_session_id
from belfry.model.history import RunRecord
from belfry.model.inbound import MAX_DEPTH
from belfry.service.access import Scope
from belfry.service.callers import Right
from belfry.service.cancellation import require_not_cancelled
from belfry.service.chats import Chats
from belfry.service.errors import Forbidden, Invalid, NotRunnable
from belfry.service.messages import Message
from belfry.service.run_callers import RunCaller
from belfry.service.run_requests import Fired, session_of
from belfry.service.triggers import Triggers, TriggerView


@dataclass(frozen=True, slots=True)
class ChatEnd:
    total: int
    messages: list[Message]
    last_run: RunRecord | None


class Spawning:
    def __init__(self, controller: Controller, triggers: Triggers, chats: Chats) -> None:
        self._inbox, self._triggers, self._chats = controller.inbox, triggers, chats

    async def spawn(self, scope: Scope, prompt: str, *, trigger: str | None, model: str | None) -> Fired:
        """A new chat with a trigger's grant: a run's own trigger, or the one that a person names."""
        try:
            prompt.encode()
            check_prompt(prompt)
        except ValueError as error:
            raise Invalid(f"prompt: {error}") from None
        caller, ceiling = scope.caller, None
        if isinstance(caller, RunCaller):
            if not caller.grant.spawn_depth or trigger not in (None, caller.trigger.name):
                raise Forbidden("A run starts chats only on its own trigger, and only within its maxSpawnDepth")
            view = await self._triggers.get(scope, caller.trigger.name)
            ceiling = for_a_child(caller.grant).ceiling(caller.turn.max_cost_usd)
        elif trigger:
            view = await self._triggers.get(scope, trigger)
            await scope.require(Right("patch", view.object_name))
        else:
            raise Invalid("trigger: name the trigger whose grant the chat is to have")
        _require_runnable(scope, view)
        key, now = uuid4().hex, datetime.now(UTC)
        fire = inbound(view.trigger, "spawn", key, prompt, now, depth=caller.depth, ceiling=ceiling, model=model)
        await self._inbox.accept(view.trigger, fire)
        run_id = fire.queued.id
        return Fired(run_id=run_id, session_id=fresh_session_id(scope.namespace, run_id), state="queued")

    async def run_now(self, scope: Scope, name: str) -> Fired:
        """The annotation that a person's request sets has no room for a depth or a ceiling."""
        view, caller = await self._triggers.get(scope, name), scope.caller
        if caller.ceiling is None:
            return await self._triggers.run_now(scope, name)
        await scope.require(Right("patch", view.object_name))
        _require_runnable(scope, view)
        scope.require_cover(view.trigger)
        if view.spec and view.spec.run.prompt is None and view.spec.run.prompt_file is None:
            raise NotRunnable(f"The trigger {name} has no prompt of its own")
        payload, key, now = json.dumps({"requestedBy": caller.name}), uuid4().hex, datetime.now(UTC)
        fire = inbound(view.trigger, "request", key, payload, now, depth=caller.depth, ceiling=caller.ceiling)
        await self._inbox.accept(view.trigger, fire)
        return Fired(run_id=fire.queued.id, session_id=session_of(view.trigger, fire.queued.id), state="queued")

    async def end_of(self, scope: Scope, chat_id: str, limit: int) -> ChatEnd:
        messages, total, cursor, last = deque[Message](maxlen=limit), 0, None, None
        while True:
            page = await self._chats.read(scope, chat_id, cursor=cursor)
            for part in page.runs:
                last = part.run
                messages += part.messages
                total += len(part.messages)
            if not (cursor := page.cursor):
                return ChatEnd(total, list(messages), last)


def _require_runnable(scope: Scope, view: TriggerView) -> None:
    require_not_cancelled(view.trigger, NotRunnable)
    if event_of(view.trigger) == "afterTurn":
        raise NotRunnable(f"The trigger {view.name} is the curator, which runs only after other runs")
    if view.problem and view.tools is None:
        raise NotRunnable(f"The trigger {view.name} is not ready: {view.problem}")
    if scope.caller.depth > MAX_DEPTH:
        raise NotRunnable(f"Runs have caused each other {MAX_DEPTH} times in a row, so this one starts no other")
