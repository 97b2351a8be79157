"""The list of chats, and the transcript of a chat or of one of its runs."""

from typing import Annotated, Literal
from uuid import uuid4

from fastapi import APIRouter, Query, Request, Response

from belfry.api.page.rendering import redirect, render, segment
from belfry.api.page.routing import InProject, Posted, project_pages
from belfry.model.history import RunRecord
from belfry.service.access import Scope
from belfry.service.chats import Chats
from belfry.service.errors import NotFound
from belfry.service.runs import Runs, RunView
from belfry.service.triggers import Triggers
from belfry.store.reports import LAST_POSITION

ENTRIES = 200
RUNS_LOOKED_AT = 300


class ChatPages:
    def __init__(self, chats: Chats, runs: Runs, triggers: Triggers) -> None:
        self._chats, self._runs, self._triggers = chats, runs, triggers

    async def listed(self, request: Request, scope: InProject, archived: bool = False, cursor: str = "") -> Response:
        found = await self._chats.listed(scope, archived=archived, cursor=cursor or None)
        recent = (await self._runs.listed(scope, limit=RUNS_LOOKED_AT)).runs
        turns = [run for run in recent if run.outcome != "Skipped"]
        # For a chat that is older than these runs, its trigger tells what fires it.
        specs = {view.object_name: view.spec for view in await self._triggers.listed(scope)}
        usual = {name: spec.trigger.event_name or spec.trigger.type for name, spec in specs.items() if spec}
        causes: dict[str, str | None] = {chat.id: usual.get(chat.trigger) for chat in found.chats}
        causes |= {run.session_id or "": run.cause for run in turns if run.cause != "reply"}
        latest = {run.session_id: run for run in reversed(turns)}
        values = {"found": found, "causes": causes, "latest": latest, "archived": archived, "cursor": cursor}
        return render(request, "chats.html", values)

    async def chat(
        self, request: Request, scope: InProject, chat: str, newest: bool = False, cursor: str = ""
    ) -> Response:
        read = await self._chats.read(scope, chat, newest_first=newest, cursor=cursor or None, limit=ENTRIES)
        parts = [(await self._current(scope, part.run), part.messages) for part in read.runs]
        shown = {run.id for run, _ in parts}
        queued = await self._runs.queued(scope, trigger=read.chat.trigger)
        values = {
            "chat": read.chat,
            "parts": parts,
            "queued": [run for run in queued if run.session_id == chat and run.id not in shown],
            "later": read.cursor and {"newest": newest, "cursor": read.cursor},
            "begun": bool(cursor),
            "newest": newest,
            "single": False,
        }
        return render(request, "chat.html", values | {"key": uuid4().hex})

    async def run(
        self, request: Request, scope: InProject, run: str, position: Annotated[int, Query(ge=0, le=LAST_POSITION)] = 0
    ) -> Response:
        log = await self._runs.log(scope, run, position=position, limit=ENTRIES)
        try:
            chat = (await self._chats.read(scope, log.run.session_id or "", limit=1)).chat
        except NotFound:
            chat = None
        more = not log.ended and (log.run.state == "ended" or log.position - position >= ENTRIES)
        values = {
            "chat": chat,
            "parts": [(log.run, log.messages)],
            "queued": [],
            "later": more and {"position": log.position},
            "begun": bool(position),
            "newest": False,
            "single": True,
        }
        return render(request, "chat.html", values | {"key": uuid4().hex})

    async def reply(self, request: Request, scope: InProject, chat: str, posted: Posted) -> Response:
        await self._chats.reply(scope, chat, str(posted.get("message", "")), str(posted.get("key", "")))
        return redirect(request, scope, f"chats/{segment(chat)}", done="reply")

    async def shelve(
        self, request: Request, scope: InProject, chat: str, action: Literal["archive", "restore"]
    ) -> Response:
        await self._chats.archive(scope, chat, archived=action == "archive")
        return redirect(request, scope, "chats", done=action)

    async def cancel(self, request: Request, scope: InProject, run: str) -> Response:
        stopped = await self._runs.cancel(scope, run)
        return redirect(request, scope, "timeline", done="cancel" if stopped else "ended")

    async def _current(self, scope: Scope, record: RunRecord) -> RunView:
        if record.outcome == "Running":
            return await self._runs.summary(scope, record.id)
        return RunView(**dict(record), state="ended")


def chat_pages(chats: Chats, runs: Runs, triggers: Triggers) -> APIRouter:
    routes, pages = project_pages(), ChatPages(chats, runs, triggers)
    routes.get("/chats")(pages.listed)
    routes.get("/chats/{chat}")(pages.chat)
    routes.post("/chats/{chat}/reply")(pages.reply)
    routes.post("/chats/{chat}/{action}")(pages.shelve)
    routes.get("/runs/{run}")(pages.run)
    routes.post("/runs/{run}/cancel")(pages.cancel)
    return routes
