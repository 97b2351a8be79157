"""Whoever calls the gateway gets nothing beyond the run's grant, and never the key."""

import io
import json

import pytest
from aiohttp import WSServerHandshakeError, web

from belfry.runner.gateway.model_relay import MAX_BODY_BYTES
from belfry.runner.gateway.screening import WEB_FETCH, WEB_SEARCH
from belfry.runner.messages import LIFELINE_ROUTE
from support.gateway_peers import question
from support.runner import DUMMY_KEY

SEARCH, FETCH = {"type": WEB_SEARCH, "name": "web_search"}, {"type": WEB_FETCH, "name": "web_fetch"}
AT_A_URL = {"type": "image", "source": {"type": "url", "url": "https://example.invalid/a.png"}}


def saying(*blocks):
    return {"messages": [{"role": "user", "content": list(blocks)}]}


BEYOND_THE_GRANT = [
    {"tools": [FETCH]},
    {"tools": [{"type": "code_execution_20250825", "name": "code_execution"}]},
    {"tools": [{"type": "web_search_20990101", "name": "web_search"}]},
    {"tools": [{"type": "novel", "name": "novel"}]},
    {"mcp_servers": []},
    {"container": "a"},
    {"speed": "fast"},
    {"service_tier": "priority"},
    {"context_management": {"edits": [{"type": "compact_20260112"}]}},
    {"system": [AT_A_URL]},
    saying(AT_A_URL),
    saying({"type": "tool_result", "tool_use_id": "a", "content": [AT_A_URL]}),
    saying({"type": "document", "source": {"type": "content", "content": [AT_A_URL]}}),
    saying({"type": "document", "source": {"type": "file", "file_id": "a"}}),
    saying({"type": "container_upload", "file_id": "a"}),
    saying({"type": "tool_addition", "tool": FETCH}),
]


@pytest.mark.parametrize("route", ["/v1/messages", "/v1/messages/count_tokens"])
async def test_what_the_api_would_do_by_itself_is_refused(connected_gateway, model, route):
    gateway = await connected_gateway(tools=["Bash", "WebSearch"])
    for fields in BEYOND_THE_GRANT:
        assert (await gateway.ask(route=route, **fields))[0] == 403, fields
    assert not model.requests()


@pytest.mark.parametrize(
    ("grant", "tool", "status"), [("WebSearch", SEARCH, 200), ("WebFetch", FETCH, 200), ("WebFetch", SEARCH, 403)]
)
async def test_a_web_tool_goes_with_its_grant(connected_gateway, grant, tool, status):
    gateway = await connected_gateway(tools=[grant])
    assert (await gateway.ask(tools=[tool]))[0] == status


async def test_the_arguments_of_a_tool_may_look_like_anything(connected_gateway):
    gateway = await connected_gateway()
    assert (await gateway.ask(**saying({"type": "tool_use", "id": "a", "name": "a", "input": AT_A_URL})))[0] == 200


async def test_there_are_no_other_routes(connected_gateway, model):
    gateway = await connected_gateway()
    for route in ("/v1/files", "/v1/messages/batches", "/v1/messages/..%2Ffiles", "/run/claim", "/mcp/notes"):
        assert (await gateway.ask(route=route))[0] == 404
    assert (await gateway.http.get("/v1/messages")).status == 405
    with pytest.raises(WSServerHandshakeError):
        await gateway.http.ws_connect(LIFELINE_ROUTE)
    assert not model.requests()


async def test_only_the_parsed_body_and_known_headers_are_forwarded(connected_gateway):
    seen = []

    async def api(request):
        seen.append((request.path_qs, request.headers, await request.text()))
        return web.json_response({})

    gateway = await connected_gateway(api)
    twice = f'{{"tools": [{json.dumps(FETCH)}], {json.dumps(question(tools=[]))[1:]}'
    headers = {"host": "other.invalid", "authorization": "mine", "x-api-key": "mine", "anthropic-version": "1"}
    await gateway.http.post("/v1/messages?to=other", data=twice, headers=headers)
    ((path, headers, body),) = seen
    assert path == "/v1/messages?beta=true"
    assert (headers["x-api-key"], headers["anthropic-version"]) == (DUMMY_KEY, "1")
    assert not {"mine", "other.invalid"} & set(headers.values())
    assert WEB_FETCH not in body


async def test_a_bad_body_is_the_callers_fault(connected_gateway, model):
    gateway = await connected_gateway()
    wrong = [{"max_tokens": -1}, {"max_tokens": True}, {"max_tokens": "1"}, {"tools": [1]}, {"top_p": float("nan")}]
    for body in ["{", "[]", "[" * 100_000, *(json.dumps(question(**fields)) for fields in wrong)]:
        assert (await gateway.http.post("/v1/messages", data=body)).status == 400, body[:200]
    assert (await gateway.http.post("/v1/messages", data=io.BytesIO(bytes(MAX_BODY_BYTES + 1)))).status == 413
    assert not model.requests()


@pytest.mark.parametrize(("status", "kind"), [(401, "application/json"), (200, "text/event-stream")])
async def test_the_key_is_not_echoed(connected_gateway, status, kind):
    async def api(request):
        key = request.headers["x-api-key"]
        response = web.StreamResponse(status=status, headers={"content-type": kind, "request-id": key, "x-seen": key})
        await response.prepare(request)
        for character in f"data: bad key {key}\n\n":
            await response.write(character.encode())
        return response

    response = await (await connected_gateway(api)).http.post("/v1/messages", json=question())
    assert await response.text() == "data: bad key [redacted]\n\n"
    assert DUMMY_KEY not in str(response.raw_headers)


async def test_a_redirect_is_not_followed(connected_gateway, model):
    async def api(_):
        return web.Response(status=307, headers={"location": f"{model.url}/v1/messages"})

    assert (await (await connected_gateway(api)).ask())[0] == 502
    assert not model.requests()
