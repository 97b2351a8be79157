"""The Project's MCP servers in real pods."""

import json
import os
from pathlib import Path

from belfry.model import names
from support import mcp_server
from support.kube import eventually, project, secret, trigger
from support.mcp_server import http_notes_server
from support.model import DUMMY_KEY, offered
from support.script import call, script
from support.searching import CONTROL, search_for, tool_results

HTTP_KEY, STDIO_KEY = "http-notes-key-3c59dc", "stdio-notes-key-b6d767d2"
STDIO = {
    "command": "python",
    "args": ["-I", "-c", Path(mcp_server.__file__).read_text()],
    "secretEnv": {"NOTES_KEY": {"name": "notes", "key": "stdio"}},
}


def by_hand(server, tool):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}})
    return call("Bash", command=f"curl -s -d '{body}' http://127.0.0.1:{names.GATEWAY_PORT}/mcp/{server}")


def test_servers_are_granted_per_tool_and_keep_their_secrets(live, operator, model):
    granted = [f"mcp__{server}__{tool}" for server in ("local", "remote") for tool in ("notes_read", "whoami")]
    steps = script(
        *(call(tool, title="plan") if "read" in tool else call(tool) for tool in granted),
        call("mcp__remote__erase"),
        by_hand("remote", "erase"),
        by_hand("local", "erase"),
        by_hand("ungranted", "erase"),
        search_for(DUMMY_KEY, HTTP_KEY, STDIO_KEY),
    )
    with http_notes_server(os.environ["CLUSTER_HOST_IP"]) as (url, calls):
        remote = {"url": url, "secretHeaders": {"Authorization": {"name": "notes", "key": "http"}}}
        servers = {"remote": remote, "local": STDIO, "ungranted": remote}
        run = {"prompt": f"{live.name}\n{steps}", "tools": ["Bash", *granted]}
        live.apply(project(mcpServers=servers, pod={"env": [CONTROL]}), trigger(run=run))
        assert eventually(lambda: live.condition("Ready"))["reason"] == "SecretMissing"
        live.apply(secret("notes", http=f"Bearer {HTTP_KEY}\n", stdio=f"{STDIO_KEY}\n"))
        live.armed()
        last = live.run()
    assert last["outcome"] == "Succeeded", last
    first, *_, final = model.requests(live.name)
    assert offered(first) == ["Bash", *granted]
    local_note, local_key, note, key, unlisted, by_curl, local_by_curl, other, found = tool_results(final)
    assert "The note plan says hello." in local_note
    assert "The note plan says hello." in note
    assert f"[redacted], of {len(STDIO_KEY)} characters" in local_key
    assert f"[redacted], of {len(HTTP_KEY)} characters" in key
    assert "No such tool" in unlisted
    assert "granted no such tool" in by_curl
    assert "granted no such tool" in local_by_curl
    assert "Erased" not in other
    assert (found, calls) == ("found: control", ["notes.read"])
    eventually(lambda: live.all("pods")[0]["status"]["phase"] == "Succeeded")


def test_a_server_that_cannot_start_is_named_and_the_pod_ends(live, operator):
    live.apply(project(mcpServers={"broken": {"command": "no-such-program"}}))
    live.apply(trigger(run={"tools": ["mcp__broken__*"]}))
    last = live.run()
    assert (last["outcome"], last["reason"]) == ("Failed", "McpServerFailed")
    eventually(lambda: live.all("pods")[0]["status"]["phase"] in ("Succeeded", "Failed"))
    assert 'the MCP server "broken" cannot be started' in live.kubectl("logs", f"job/{last['job']}", "-c", "gateway")
