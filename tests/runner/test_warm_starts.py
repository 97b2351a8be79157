"""Held turns, with the real runtime and gateway."""

import asyncio
import signal
import threading
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from belfry.model import history
from belfry.model.history import Claim
from belfry.model.pods import McpServer
from belfry.model.run import PromptFile, Setup
from belfry.runner.gateway.settings import Patience
from belfry.runner.prompts import read_prompt
from support.gateway_peers import local_gateway
from support.holding import HoldingOperator, runtime_is_up
from support.model import user_texts
from support.runner import a_turn, wait_until
from support.script import call, script


@pytest.fixture
def hold(operator, runner):
    runner.setup = operator.setup
    return HoldingOperator(operator)


@pytest.fixture
def token(runner):
    return runner.root / "token"


def now():
    return datetime.now(UTC)


def test_a_turn_waits_for_its_claim_and_its_time_counts_from_then(runner, model, operator, hold):
    operator.failures[history.CLAIM_ROUTE] = [503, 401, 500]
    steps = script(call("Write", file_path="done", content="x"))
    runner.start(steps, tools=["Write"], held_until=now(), timeout_seconds=4, idle_timeout_seconds=4)
    wait_until(lambda: runtime_is_up(runner))
    hold.keep_for(polls=18)  # four to the second, so longer than either limit
    assert (model.requests(), operator.entries, list(runner.workspace.iterdir())) == ([], [], [])
    hold.release()
    assert runner.finish().ending == ("Succeeded", None)
    assert (runner.workspace / "done").exists()
    assert operator.results[0].prompt == steps


@pytest.mark.parametrize("by", ["claim", "signal"])
def test_a_cancelled_turn_tells_nobody_anything(runner, operator, hold, by):
    runner.start("Hello.", held_until=now() + timedelta(minutes=10))
    wait_until(lambda: runtime_is_up(runner))
    if by == "claim":
        hold.release(Claim(granted=False))
    else:
        for process in (runner.process, runner.gateway):
            process.send_signal(signal.SIGTERM)
    finished = runner.finish()
    assert finished.ending == ("Cancelled", "Withdrawn" if by == "claim" else "Terminated")
    assert (finished.requests, operator.entries, operator.results, finished.statement.cost_usd) == ([], [], [], 0)


def test_a_turn_that_nobody_releases_gives_up(runner):
    runner.start("Hello.", held_until=now() - timedelta(seconds=Patience().release - 1))
    finished = runner.finish()
    assert (finished.ending, finished.requests) == (("Failed", "NotReleased"), [])


@pytest.mark.parametrize(("told", "sent"), [(None, "Written late."), ("\ufeffTold\r\nlate.", "Told\nlate.")])
def test_the_prompt_file_is_that_of_the_release(runner, hold, told, sent):
    (runner.workspace / "task.md").write_text("Early.")
    file = PromptFile(root=str(runner.workspace), folder=".", name="task.md", origin="the test")
    runner.start("", prompt_file=file, held_until=now())
    wait_until(lambda: runtime_is_up(runner))
    (runner.workspace / "task.md").write_text("Written late.")
    hold.release(Claim(granted=True, prompt=told))
    (request,) = runner.finish().requests
    assert sent in user_texts(request)


@pytest.mark.parametrize(
    ("told", "cause"), [("", "does not exist"), (" \n", "is empty"), ("é" * 70_000, "140,000")], ids=range(3)
)
def test_a_prompt_from_the_claim_is_checked_like_a_file(told, cause):
    with pytest.raises(ValueError, match=f'"task.md" in the test .*{cause}'):
        read_prompt(PromptFile(root="/", folder=".", name="task.md", origin="the test"), told)


def test_a_resumed_turn_has_the_history_of_its_release(runner, model, operator):
    runner.setup, session = operator.setup, "0b1f6c1e-52c1-4b0e-9d55-0c8f7a0e7a11"
    runner.run(script({"say": "Said before."}), session_id=session)
    hold = HoldingOperator(operator)
    runner.start("And now?", session_id=session, held_until=now())
    hold.keep_for(polls=2)
    hold.release(Claim(granted=True, entries=operator.entries))
    assert "Said before." in str(runner.finish().requests[-1]["body"]["messages"])


async def test_only_a_greeting_passes_a_held_gateway(model, operator, hold, token):
    methods = []

    async def server(request):
        message = await request.json()
        methods.append(message["method"])
        result = {"protocolVersion": "2025-06-18", "tools": [{"name": "look", "inputSchema": {}}], "content": []}
        return web.json_response({"jsonrpc": "2.0", "id": message.get("id"), "result": result})

    async with RawTestServer(server) as running:
        servers = {"shop": McpServer(url=str(running.make_url("/")))}
        setup = Setup(operator_url=operator.setup.operator_url, mcp_servers=servers)
        turn = a_turn(held_until=now(), tools=["mcp__shop__look"], mcp_servers=["shop"])
        async with local_gateway(turn, model.url, setup=setup, token_file=token) as gateway:

            async def ask(method, **params):
                async with gateway.http.post(
                    "/mcp/shop", json={"id": method, "method": method, "params": params}
                ) as reply:
                    return await reply.json()

            assert (await gateway.connect()).prepare
            early = asyncio.gather(gateway.ask(), ask("tools/call", name="look"))
            assert (await ask("tools/list"))["result"]["tools"][0]["name"] == "look"
            await asyncio.to_thread(hold.keep_for, polls=2)
            assert (model.requests(), "tools/call" in methods) == ([], False)
            hold.release()
            (status, _), called = await early
            assert (status, "result" in called) == (200, True)
            await gateway.finish()


async def test_the_first_request_takes_the_connection_that_was_made_ahead(model, operator, hold, token, monkeypatch):
    connections, connected, accept = [], threading.Event(), model.process_request

    def note(socket, address):
        connections.append(address)
        connected.set()
        accept(socket, address)

    monkeypatch.setattr(model, "process_request", note)
    async with local_gateway(a_turn(held_until=now()), model.url, setup=operator.setup, token_file=token) as gateway:
        await gateway.connect()
        assert await asyncio.to_thread(connected.wait, 30)
        hold.release()
        assert (await gateway.ask())[0] == 200
        assert len(connections) == 1
        await gateway.finish()
