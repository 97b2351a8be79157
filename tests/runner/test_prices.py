"""Our prices are those of the pinned runtime, so that moving the pin shows what has changed."""

import json
import subprocess
import sys

import pytest

from belfry.core.prices import PRICES, Tokens, known_price
from belfry.model import names
from support.runner import DUMMY_KEY
from support.script import script

# A process of its own, for the sake of an empty environment.
ASK_THE_RUNTIME = """
import asyncio, json, sys
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

async def main():
    async with ClaudeSDKClient(ClaudeAgentOptions(tools=[], setting_sources=[])) as client:
        for model, prompt in json.load(sys.stdin):
            await client.set_model(model)
            await client.query(prompt)
            print([message async for message in client.receive_response()][-1].total_cost_usd)

asyncio.run(main())
"""


def step_using(tokens):
    usage = {
        "input_tokens": tokens.input,
        "output_tokens": tokens.output,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write + tokens.hour_cache_write,
        "cache_creation": {"ephemeral_1h_input_tokens": tokens.hour_cache_write},
        "server_tool_use": {"web_search_requests": tokens.web_searches},
        "inference_geo": "us" if tokens.regional else "global",
    }
    return script({"say": "Done.", "usage": usage})


def test_the_runtime_reckons_as_we_do(runner, model):
    cases = [(name, Tokens(1100, 1300, 1700, 1900, 2300, web_searches=1)) for name in PRICES]
    cases += [("claude-opus-5-6", Tokens(1100, 1300, regional=True))]
    cases += [("claude-haiku-5-5", Tokens(size, 1300, cache_read=1000)) for size in (99_000, 99_001)]
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTO_COMPACT": "1"}
    printed = subprocess.check_output(
        [sys.executable, "-I", "-c", ASK_THE_RUNTIME],
        input=json.dumps([(name, step_using(tokens)) for name, tokens in cases]).encode(),
        env=runner.environment | quiet | {names.MODEL_KEY: DUMMY_KEY, names.MODEL_URL: model.url},
        cwd=runner.workspace,
    )
    totals = [0, *map(float, printed.split())]
    for (name, tokens), before, after in zip(cases, totals[:-1], totals[1:], strict=True):
        assert PRICES[name].cost_usd(tokens) == pytest.approx(after - before), (name, tokens)


def test_a_dated_name_has_its_models_price():
    assert known_price("claude-haiku-4-5-20251001") == PRICES["claude-haiku-4-5"]
    assert known_price("claude-haiku-4-5-fast") is None
