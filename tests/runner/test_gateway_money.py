"""The gateway counts what each request used, and lets none through that could pass the cap."""

import asyncio
import json

import pytest
from aiohttp import web

from support.gateway_peers import question
from support.script import script

ENDLESS = script({"usage": {"output_tokens": 10**6}})
USAGE = {
    "input_tokens": 1000,
    "output_tokens": 100,
    "cache_read_input_tokens": 10_000,
    "cache_creation_input_tokens": 3000,
    "cache_creation": {"ephemeral_1h_input_tokens": 1000},
    "server_tool_use": {"web_search_requests": 2},
}


@pytest.mark.parametrize("stream", [True, False])
async def test_every_kind_of_token_is_counted(connected_gateway, stream):
    gateway = await connected_gateway()
    await gateway.ask(script({"usage": USAGE}), stream=stream)
    statement = await gateway.finish()
    assert statement.cost_usd == pytest.approx(0.004 + 0.002 + 0.002 + 0.010 + 0.008 + 0.02)
    assert list(statement.usage.model_dump().values()) == [1000, 100, 10_000, 3000]
    assert statement.verdict is None


async def test_an_error_is_free(connected_gateway):
    gateway = await connected_gateway()
    assert (await gateway.ask(script({"status": 529})))[0] == 529
    assert (await gateway.finish()).cost_usd == 0


async def test_an_answer_without_usage_is_not_free(connected_gateway):
    async def api(_):
        return web.json_response({"type": "message", "content": "word " * 1000, "stop_reason": "end_turn"})

    gateway = await connected_gateway(api)
    await gateway.ask("word " * 1000)
    usage = (await gateway.finish()).usage
    assert min(usage.input_tokens, usage.output_tokens) >= 1000


async def test_hanging_up_on_a_stream_is_not_free(connected_gateway):
    async def api(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        opening = {"type": "message_start", "message": {"usage": {"input_tokens": 77, "output_tokens": 1}}}
        words = {"type": "content_block_delta", "delta": {"text": "word " * 1000}}
        await response.write(f"data: {json.dumps(opening)}\n\ndata: {json.dumps(words)}\n\n".encode())
        await asyncio.Event().wait()

    gateway = await connected_gateway(api)
    async with gateway.http.post("/v1/messages", json=question(stream=True)) as response:
        await response.content.readuntil(b"word")
    usage = (await gateway.finish()).usage
    assert usage.input_tokens == 77
    assert usage.output_tokens >= 1000


@pytest.mark.parametrize("cap", [0.25, 5])
async def test_requests_side_by_side_stay_under_the_cap(connected_gateway, cap):
    gateway = await connected_gateway(max_cost_usd=cap)
    answers = await asyncio.gather(*(gateway.ask(ENDLESS, stream=True) for _ in range(20)))
    assert {status for status, _ in answers} == {200, 403}
    assert (await gateway.hear()).stop.reason == "CostLimit"
    statement = await gateway.finish()
    assert 0.8 * cap < statement.cost_usd <= cap
    assert (statement.verdict.outcome, statement.verdict.reason) == ("Failed", "CostLimit")


async def test_short_requests_side_by_side_all_fit_a_small_cap(connected_gateway):
    gateway = await connected_gateway(max_cost_usd=0.25)
    assert {status for status, _ in await asyncio.gather(*(gateway.ask() for _ in range(20)))} == {200}


async def test_thinking_is_lowered_with_the_answer(connected_gateway, model):
    gateway = await connected_gateway(max_cost_usd=0.25)
    await gateway.ask(thinking={"type": "enabled", "budget_tokens": 100_000})
    sent = model.requests()[-1]["body"]
    assert 1024 <= sent["thinking"]["budget_tokens"] < sent["max_tokens"] < 0.25 / 20e-6


async def test_a_prompt_that_costs_too_much_is_not_sent(connected_gateway):
    gateway = await connected_gateway(max_cost_usd=0.25)
    assert (await gateway.ask("word " * 100_000))[0] == 403
    statement = await gateway.finish()
    assert (statement.cost_usd, statement.verdict.reason) == (0, "CostLimit")


async def test_a_model_with_no_known_price_is_capped_as_the_dearest(connected_gateway):
    gateway = await connected_gateway(max_cost_usd=1)
    await gateway.ask(ENDLESS, model="homegrown")
    statement = await gateway.finish()
    assert 15_000 < statement.usage.output_tokens < 1 / 50e-6
    assert 'no price is known for "homegrown"' in statement.verdict.note


def without_counting(input_tokens):
    async def api(request):
        if request.path.endswith("count_tokens"):
            return web.Response(status=404)
        await asyncio.sleep(0.2)
        usage = {"input_tokens": input_tokens, "output_tokens": 1}
        return web.json_response({"type": "message", "stop_reason": "end_turn", "usage": usage})

    return api


def attached(kind, media_type, size):
    source = {"type": "base64", "media_type": media_type, "data": "A" * size}
    return [{"type": kind, "source": source}]


@pytest.mark.parametrize(("cap", "status"), [(0.5, 403), (10, 200)])
async def test_a_pdf_that_nobody_counts_needs_money_for_the_largest_prompt(connected_gateway, cap, status):
    gateway = await connected_gateway(without_counting(190_000), max_cost_usd=cap)
    assert (await gateway.ask(attached("document", "application/pdf", 60_000), max_tokens=1000))[0] == status
    assert (await gateway.finish()).cost_usd <= cap


@pytest.mark.parametrize(("images", "size", "status"), [(1, 900_000, 200), (30, 4, 403)])
async def test_images_that_nobody_counts_go_by_their_number(connected_gateway, images, size, status):
    gateway = await connected_gateway(without_counting(5000), max_cost_usd=0.5)
    assert (await gateway.ask(attached("image", "image/png", size) * images, max_tokens=1000))[0] == status


async def test_requests_of_guessed_size_go_one_at_a_time(connected_gateway):
    gateway = await connected_gateway(without_counting(110_000), max_cost_usd=0.5)
    answers = await asyncio.gather(*(gateway.ask("9f3a" * 30_000, max_tokens=1000) for _ in range(2)))
    assert sorted(status for status, _ in answers) == [200, 403]
    assert (await gateway.finish()).cost_usd <= 0.5
