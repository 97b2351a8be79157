"""What callers who have proved nothing can hold of the API port."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest
from starlette.responses import PlainTextResponse

from belfry.api import connections
from belfry.api.server import Server
from belfry.cluster.reviews import MOST_IN_FLIGHT, MOST_WAITING, Reviews, TooManyReviews
from belfry.service.errors import answer_to

REQUEST = b"GET / HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n"


async def slow(scope, receive, send):
    await asyncio.sleep(0.6)
    await PlainTextResponse("late")(scope, receive, send)


@pytest.fixture
async def connect():
    server, writers = Server(slow, "127.0.0.1", 0), []
    serving = asyncio.create_task(server.serve(server.sockets))

    async def sending(data):
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writers.append(writer)
        writer.write(data)
        await asyncio.sleep(0.1)
        return reader

    yield sending
    for writer in writers:
        writer.close()
    server.should_exit = True
    await serving


async def heard(reader):
    with suppress(ConnectionError):
        return await asyncio.wait_for(reader.read(), 5)
    return b""


async def test_a_head_has_a_deadline_and_an_answer_has_none(connect, monkeypatch):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.3)
    assert await heard(await connect(REQUEST[:10])) == b""
    assert (await heard(await connect(REQUEST))).endswith(b"late")


async def test_at_the_cap_a_silent_connection_gives_way_and_a_busy_one_does_not(connect, monkeypatch):
    monkeypatch.setattr(connections, "MOST_API_CONNECTIONS", 1)
    silent, busy, surplus = await connect(b""), await connect(REQUEST), await connect(REQUEST)
    assert await heard(silent) == await heard(surplus) == b""
    assert (await heard(busy)).endswith(b"late")


async def test_few_tokens_are_reviewed_at_once_and_a_known_one_does_not_wait():
    asked, answering = [], asyncio.Event()

    async def request(method, path, body):
        if (token := body["spec"]["token"]) != "known":
            asked.append(token)
            await answering.wait()
        return {"status": {"authenticated": True, "user": {"username": token}}}

    reviews = Reviews(SimpleNamespace(request=request))
    known = await reviews.user("known")
    waiting = asyncio.gather(*(reviews.user(f"t{n}") for n in range(MOST_IN_FLIGHT + MOST_WAITING)))
    await asyncio.sleep(0)
    assert len(asked) == MOST_IN_FLIGHT
    with pytest.raises(TooManyReviews) as refused:
        await reviews.user("one more")
    assert answer_to(refused.value)[0] == 429
    assert await reviews.user("known") == known
    answering.set()
    await waiting
    assert (await reviews.user("one more")).info == {"username": "one more"}
