"""The SDK options that hold a turn to its grant. Its defaults do not: run tests/runner after any change here."""

import json
from typing import cast

from claude_agent_sdk import ClaudeAgentOptions, SessionStore

from belfry.core.tools import mcp_server_of
from belfry.model import names
from belfry.model.run import Turn
from belfry.runner.transcript import Transcript

SYSTEM_PROMPT = (
    "You are an agent that a trigger has started. This turn is unattended: nobody can answer a question or approve "
    "a step. Do the task with the tools you were given, and if they are not enough, say what is missing. "
    "Commands in the background are ended when you finish. "
    "Your last message is kept as the run's result, so begin it with the outcome."
)
RUNTIME_ENVIRONMENT = {
    # The runtime wants a key. The gateway puts the real one in its place.
    names.MODEL_KEY: "held-by-the-gateway",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    # With the default of ten, a wrong key takes three minutes to show.
    "CLAUDE_CODE_MAX_RETRIES": "3",
    # Tool search offers the model a placeholder tool that nobody granted.
    "ENABLE_TOOL_SEARCH": "false",
}
# Otherwise plan mode lets a classifier approve calls that change things.
RUNTIME_SETTINGS = {"useAutoModeDuringPlan": False}
# An image that Read returns is one message, and the default of 1 MiB crashes on it.
MAX_MESSAGE_BYTES = 32 << 20


def sdk_options(turn: Turn, gateway_url: str, transcript: Transcript) -> ClaudeAgentOptions:
    return ClaudeAgentOptions(
        tools=[tool for tool in turn.tools if not mcp_server_of(tool)],
        mcp_servers={name: {"type": "http", "url": f"{gateway_url}/mcp/{name}"} for name in turn.mcp_servers},
        # Nobody is there to ask, so the grant is the approval. But an approved Bash would write even in plan mode.
        allowed_tools=[] if turn.permission_mode == "plan" else list(turn.tools),
        permission_mode=turn.permission_mode,
        # Keeps the file tools in the workspace. The runtime refuses it together with bypassPermissions.
        extra_args={} if turn.permission_mode == "bypassPermissions" else {"restricted": None},
        # A workspace's hooks and .mcp.json are commands, which would run whatever the grant.
        setting_sources=[],
        strict_mcp_config=True,
        settings=json.dumps(RUNTIME_SETTINGS),
        # Otherwise @path attaches a file and /name runs a command.
        verbatim_prompts=True,
        system_prompt={"type": "custom", "prompt": SYSTEM_PROMPT, "snapshot": False},
        model=turn.model or None,
        max_turns=turn.max_turns,
        wait_for_background_agents=True,
        forward_subagent_text=True,
        max_buffer_size=MAX_MESSAGE_BYTES,
        # So that a long answer counts as progress while it is written.
        include_partial_messages=True,
        session_store=cast(SessionStore, transcript),  # the protocol's other methods are optional
        session_store_flush="eager",
        resume=transcript.session_id if transcript.history else None,
        session_id=None if transcript.history else transcript.session_id,
        env=RUNTIME_ENVIRONMENT | {names.MODEL_URL: gateway_url},
    )
