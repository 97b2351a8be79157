"""The real runtime behind the real gateway: keys, money and MCP servers."""

import pytest

from belfry.core.tools import BUILT_IN
from belfry.model import names
from belfry.model.pods import McpServer
from belfry.model.run import Setup
from belfry.runner.gateway.screening import WEB_SEARCH
from support.mcp_server import http_notes_server
from support.runner import DUMMY_KEY, free_port, wait_until
from support.script import call, script

GLOB = call("Glob", pattern="*")


@pytest.fixture(scope="module")
def notes_url():
    with http_notes_server("127.0.0.1") as (url, _):
        yield url


def run_with_notes(runner, url, prompt, tool, **fields):
    runner.setup = Setup(mcp_servers={"notes": McpServer(url=url)})
    return runner.run(prompt, tools=[f"mcp__notes__{tool}", "Task"], mcp_servers=["notes"], **fields)


def test_the_projects_variables_do_not_steer_the_runtime(runner):
    nowhere = f"http://127.0.0.1:{free_port()}"
    runner.environment |= {
        names.MODEL_URL: nowhere,
        "HTTP_PROXY": nowhere,
        "CLAUDE_CODE_SHELL_PREFIX": "/bin/false",
        "ENABLE_TOOL_SEARCH": "true",
        "GREETING": "hello",
    }
    run = runner.run(script(call("Bash", command="env > seen")), tools=["Bash"])
    assert run.offered == {"Bash"}
    seen = (runner.workspace / "seen").read_text()
    assert "GREETING=hello" in seen
    assert DUMMY_KEY not in seen


def test_a_short_run_with_every_tool_fits_a_small_cap(runner):
    run = runner.run(script(GLOB, {"say": "Done."}), tools=BUILT_IN, max_cost_usd=0.25)
    assert run.ending == ("Succeeded", None)
    assert run.offered == {*BUILT_IN, "Agent"} - {"Task"}


def test_a_run_ends_at_its_cap(runner):
    run = runner.run(script(*[GLOB | {"usage": {"output_tokens": 3000}}] * 20), tools=["Glob"], max_cost_usd=0.25)
    assert run.ending == ("Failed", "CostLimit")
    assert run.report == run.statement.verdict
    assert 0.2 < run.report.cost_usd <= 0.25


def test_web_search_passes_and_an_unknown_price_is_noted(runner):
    run = runner.run(script(call("WebSearch", query="bells")), tools=["WebSearch"], model="homegrown")
    assert run.ending == ("Succeeded", None)
    assert runner.model.requests(WEB_SEARCH)
    assert "no price is known" in run.report.note


def test_a_tool_that_hangs_is_no_progress(runner):
    run = runner.run(script(call("Bash", command="sleep 600")), tools=["Bash"], idle_timeout_seconds=2)
    assert run.ending == ("Failed", "NoProgress")


def test_the_turn_ends_with_its_gateway(runner):
    runner.start(script({"sleep": 600}))
    wait_until(runner.model.requests)
    runner.gateway.kill()
    assert runner.process.wait(60) == 1
    assert "GatewayLost" in runner.report_file.read_text()


@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
def test_one_tool_of_a_server_is_granted_to_subagents_too_and_no_other(runner, notes_url, mode):
    steps = call("mcp__notes__notes_read", title="a"), call("mcp__notes__erase")
    prompt = script(call("Agent", description="test", prompt=script(*steps)))
    run = run_with_notes(runner, notes_url, prompt, "notes_read", permission_mode=mode)
    assert run.offered == {"Agent", "mcp__notes__notes_read"}
    assert "The note a says hello." in run.log
    assert run.report.refused_tools == ["mcp__notes__erase"]


def test_a_star_grants_all_tools_of_a_server(runner, notes_url):
    run = run_with_notes(runner, notes_url, script(call("mcp__notes__erase")), "*")
    assert "Erased everything." in run.report.summary


def test_a_granted_tool_that_the_server_lacks_fails_the_run(runner, notes_url):
    run = run_with_notes(runner, notes_url, "Hello.", "shred")
    assert run.ending == ("Failed", "McpServerFailed")
    assert "mcp__notes__shred" in run.report.summary


def test_a_server_that_is_down_fails_the_run(runner):
    run = run_with_notes(runner, f"http://127.0.0.1:{free_port()}/mcp", "Hello.", "*")
    assert run.ending == ("Failed", "McpServerFailed")
    assert "notes" in run.report.summary
