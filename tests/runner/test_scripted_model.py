"""The parts of the scripted model that the runner's tests do not reach."""

import json
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import pytest
import scripted_model

from support.script import script


def fetch(url, body=None):
    with build_opener(ProxyHandler({})).open(url, body and json.dumps(body).encode()) as response:
        return json.load(response)


def ask(model, *texts):
    messages = [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]
    return fetch(f"{model.url}/v1/messages", {"messages": messages})


def test_the_newest_prompt_holds_the_script(model):
    reply = ask(model, script({"say": "old"}), "old", script({"say": "new", "usage": {"output_tokens": 7}}))
    assert reply["content"] == [{"type": "text", "text": "new"}]
    assert reply["usage"]["output_tokens"] == 7


def test_a_prompt_without_a_script_gets_the_closing_words(model):
    assert ask(model, "Hello.")["content"][0]["text"] == "Scripted answer. Tools offered: none."


@pytest.mark.parametrize("step", ["{say}", '{"sya": "x"}', '{"status": "401"}', "[]"])
def test_a_bad_step_is_an_error_that_quotes_it(model, step):
    with pytest.raises(HTTPError) as refusal:
        ask(model, f"script: {step}")
    assert refusal.value.code == 400
    assert step in json.load(refusal.value)["error"]["message"]


def test_requests_are_found_by_their_text(model):
    ask(model, 'the "鐘" one')
    ask(model, "another")
    (found,) = fetch(f"{model.url}/requests?containing=" + quote('"鐘"'))
    assert found["path"] == "/v1/messages"
    assert found["body"]["messages"][0]["content"] == 'the "鐘" one'


def test_the_oldest_requests_are_forgotten(model, monkeypatch):
    monkeypatch.setattr(scripted_model, "RECORDED_BYTES", 15_000)
    ask(model, "a" * 10_000)
    ask(model, "b" * 10_000)
    assert [request["body"]["messages"][0]["content"][0] for request in model.requests()] == ["b"]
