"""The SDK options that hold a turn to its grant. Its defaults do not: run tests/runner after any change here."""

import json

from claude_agent_sdk import ClaudeAgentOptions

from belfry.model.run import Turn

SYSTEM_PROMPT = (
    "You are an agent that a trigger has started. This turn is unattended: nobody can answer a question or approve "
    "a step. Do the task with the tools you were given, and if they are not enough, say what is missing. "
    "Commands in the background are ended when you finish. "
    "Your last message is kept as the run's result, so begin it with the outcome."
)
RUNTIME_ENVIRONMENT = {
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


def sdk_options(turn: Turn) -> ClaudeAgentOptions:
    return ClaudeAgentOptions(
        tools=list(turn.tools),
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
        env=dict(RUNTIME_ENVIRONMENT),
    )
