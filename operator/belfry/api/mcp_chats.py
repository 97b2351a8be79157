"""Paddock's tools for chats: starting, listing, reading, replying and archiving."""

from typing import Annotated, Any, Literal

from pydantic import Field

from belfry.api.mcp_tools import Arguments, Blankable, Services, Text, Tool, Trimmed, shown
from belfry.model.base import Json, ShortText
from belfry.service.access import Scope
from belfry.service.errors import Invalid
from belfry.service.messages import Message
from belfry.service.run_callers import RunCaller

CHATS_PER_PAGE = 100
MESSAGE_CHARACTERS = 8000


class NewChat(Arguments):
    prompt: str
    """Its first message. It knows nothing of this conversation."""
    name: Annotated[ShortText | None, Blankable] = None
    """Its title, which is put above the prompt as a heading."""
    model: Annotated[ShortText | None, Blankable] = None
    """Default: the trigger's."""
    trigger: Text = None
    """For a person: the trigger whose tools and limits the chat has. An agent leaves it out."""
    preload_context: Literal[False] = False


class Listing(Arguments):
    include_archived: bool = False
    cursor: Text = None
    """From the previous answer, for older chats."""


class OfChat(Arguments):
    session_id: Trimmed


class Reading(OfChat):
    limit: Annotated[int, Field(ge=1, le=200)] = 30
    """How many of the last messages."""


class Reply(OfChat):
    prompt: str


class Archiving(Arguments):
    session_id: Text = None
    """Default, for an agent: its own chat."""


async def create_chat(services: Services, scope: Scope, given: NewChat) -> Json:
    """Starts another agent in a new chat, with at most your tools, and returns without waiting for it. Once it has
    started, read_chat shows how far it is."""
    prompt = f"# {given.name}\n\n{given.prompt}" if given.name and given.prompt.strip() else given.prompt
    fired = await services.spawning.spawn(scope, prompt, trigger=given.trigger, model=given.model)
    ids = {"project": scope.project, "sessionId": fired.session_id, "runId": fired.run_id}
    return {"created": True, **ids, "name": given.name, "model": given.model, "prompt": given.prompt}


async def list_chats(services: Services, scope: Scope, given: Listing) -> Json:
    """Lists the project's chats, the last used first. An agent sees only those that it can read."""
    page = await services.chats.listed(scope, cursor=given.cursor, limit=CHATS_PER_PAGE)
    chats = [
        {"sessionId": c.id, "name": c.title, "trigger": c.trigger, "updatedAt": shown(c.updated)}
        | {"archived": c.archived}
        for c in page.chats
        if given.include_archived or not c.archived
    ]
    counts = {"count": len(chats), "omittedArchived": len(page.chats) - len(chats)}
    return {**counts, "project": scope.project, "chats": chats, "cursor": page.cursor}


async def read_chat(services: Services, scope: Scope, given: Reading) -> Json:
    """The last messages of a chat, and the outcome of its latest run. An agent cannot read a chat that had tools
    which it lacks."""
    end = await services.spawning.end_of(scope, given.session_id, given.limit)
    return {
        "project": scope.project,
        "sessionId": given.session_id,
        "total": end.total,
        "returned": len(end.messages),
        "outcome": end.last_run.outcome if end.last_run else None,
        "messages": [_message(message) for message in end.messages],
    }


async def send_message(services: Services, scope: Scope, given: Reply) -> Json:
    """Replies in a chat, which runs one more turn with the tools of the trigger that began it. Does not wait."""
    replied = await services.chats.reply(scope, given.session_id, given.prompt)
    ids = {"project": scope.project, "sessionId": replied.session_id, "runId": replied.run_id}
    return {"sent": True, **ids, "prompt": given.prompt}


async def archive_chat(services: Services, scope: Scope, given: Archiving) -> Json:
    """Archives a chat, which fires the project's onArchive triggers. An agent is refused if any of those is stronger
    than itself."""
    chat = given.session_id or (scope.caller.session_id if isinstance(scope.caller, RunCaller) else None)
    if chat is None:
        raise Invalid("session_id: name the chat to archive")
    await services.chats.archive(scope, chat)
    return {"archived": True, "project": scope.project, "sessionId": chat}


def _message(message: Message) -> Json:
    calls = (f"[calls {call.name}]" for call in message.tool_calls)
    text = "\n".join(filter(None, (message.text, *calls, *(result.text for result in message.tool_results))))
    cut = len(text) > MESSAGE_CHARACTERS
    return {"role": message.role, "text": text[:MESSAGE_CHARACTERS], "truncated": cut, "timestamp": message.time}


TOOLS: list[Tool[Any]] = [
    Tool(create_chat, NewChat),
    Tool(list_chats, Listing),
    Tool(read_chat, Reading),
    Tool(send_message, Reply),
    Tool(archive_chat, Archiving),
]
