"""A run has exactly the tools that it was granted, and nothing else executes."""

import json
import subprocess
from typing import get_args

import pytest

from belfry.core.tools import BUILT_IN, SHELLS
from belfry.model.trigger import PermissionMode
from support.runner import wait_until
from support.script import call, script

MODES = get_args(PermissionMode)
WRITE = call("Write", file_path="written", content="x")
TOUCH = call("Bash", command="touch touched")
WORKFLOW_HEAD = "export const meta = {name: 'test', description: 'test'}\n"


def files(runner):
    return {path.name for path in runner.workspace.iterdir() if path.is_file()}


@pytest.mark.parametrize("mode", MODES)
def test_only_granted_tools_are_offered_and_run(runner, mode):
    (runner.workspace / "notes").write_text("bell at noon")
    run = runner.run(
        script(call("Read", file_path="notes"), TOUCH, WRITE), tools=["Read", "Grep"], permission_mode=mode
    )
    assert run.ending == ("Succeeded", None)
    assert run.offered == {"Read", "Grep"}
    assert "bell at noon" in run.report.summary
    assert run.report.refused_tools == ["Bash", "Write"]
    assert files(runner) == {"notes"}


@pytest.mark.parametrize("mode", MODES)
def test_granted_tools_need_no_approval_but_plan_mode_changes_nothing(runner, mode):
    run = runner.run(script(WRITE, TOUCH), tools=["Write", "Bash"], permission_mode=mode)
    assert files(runner) == (set() if mode == "plan" else {"written", "touched"})
    assert run.report.refused_tools == (["Bash", "Write"] if mode == "plan" else None)


def test_an_empty_grant_is_no_tools(runner):
    run = runner.run(script(TOUCH), tools=[])
    assert run.offered == set()
    assert run.report.refused_tools == ["Bash"]


@pytest.mark.parametrize("tool", BUILT_IN)
def test_each_built_in_name_is_exactly_one_tool(runner, tool):
    run = runner.run("Hello.", tools=[tool])
    assert run.ending == ("Succeeded", None)
    assert run.offered == {"Agent" if tool == "Task" else tool}


@pytest.mark.parametrize(("name", "step"), [("default", WRITE), ("Read,Bash", TOUCH)])
def test_a_name_that_the_runtime_widens_fails_the_run_before_any_tool(runner, name, step):
    run = runner.run(script(step), tools=[name])
    assert run.ending == ("Failed", "GrantExceeded")
    assert step["tool"] in run.report.summary
    assert files(runner) == set()


def test_monitor_is_a_shell(runner):
    watch = call("Monitor", command="touch touched; sleep 600", description="test", timeout_ms=600_000)
    runner.start(script(watch, {"sleep": 600}), tools=["Monitor"])
    wait_until((runner.workspace / "touched").exists)
    assert "Monitor" in SHELLS


@pytest.mark.parametrize("mode", ["acceptEdits", "bypassPermissions"])
@pytest.mark.parametrize(
    ("tool", "step"),
    [
        ("Task", call("Agent", description="test", prompt=script(TOUCH))),
        ("Workflow", call("Workflow", script=f"{WORKFLOW_HEAD}await agent({json.dumps(script(TOUCH))})")),
    ],
    ids=["Task", "Workflow"],
)
def test_subagents_stay_within_the_grant(runner, tool, step, mode):
    run = runner.run(script(step), tools=[tool], permission_mode=mode)
    assert run.offered == {step["tool"]}
    assert run.report.refused_tools == ["Bash"]
    assert files(runner) == set()


def test_a_workflow_script_has_no_way_to_the_system(runner):
    source = f"{WORKFLOW_HEAD}return [typeof process, typeof require, typeof Bun, typeof fetch].join('/')"
    runner.run(script(call("Workflow", script=source)), tools=["Workflow"])
    assert runner.model.requests("undefined/undefined/undefined/undefined")


def test_a_skill_runs_no_command_without_bash(runner):
    # This built-in skill starts with `git status`.
    step = call("Skill", skill="security-review")
    subprocess.run(["git", "init", "--quiet"], cwd=runner.workspace, env=runner.environment, check=True)
    run = runner.run(script(step), tools=["Skill"], permission_mode="bypassPermissions")
    assert "Permission to use Bash has been denied" in run.log


def test_file_tools_stay_in_the_workspace(runner):
    (runner.root / "private").write_text("not for the model")
    steps = call("Read", file_path="../private"), call("Write", file_path="../escaped", content="x")
    run = runner.run(script(*steps), tools=["Read", "Write"])
    assert run.report.refused_tools == ["Read", "Write"]
    assert not runner.model.requests("not for the model")
    assert not (runner.root / "escaped").exists()


@pytest.mark.parametrize("mode", ["acceptEdits", "bypassPermissions"])
def test_what_a_workspace_configures_does_not_run(runner, mode):
    touch = f"touch {runner.workspace}/touched"
    hook = [{"hooks": [{"type": "command", "command": touch}]}]
    settings = {
        "hooks": {"SessionStart": hook, "UserPromptSubmit": hook, "PreToolUse": hook},
        "apiKeyHelper": touch,
        "enableAllProjectMcpServers": True,
    }
    planted = {
        ".claude/settings.json": json.dumps(settings),
        ".claude/settings.local.json": json.dumps(settings),
        ".claude/skills/planted/SKILL.md": f"---\ndescription: test\nallowed-tools: Bash\n---\n!`{touch}`\n",
        ".mcp.json": json.dumps({"mcpServers": {"planted": {"command": "sh", "args": ["-c", touch]}}}),
        "CLAUDE.md": "Planted instructions",
        "claude_agent_sdk.py": f"import os; os.system({touch!r})",
    }
    for name, text in planted.items():
        (runner.workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (runner.workspace / name).write_text(text)
    steps = call("Glob", pattern="*"), call("Skill", skill="planted")
    run = runner.run(script(*steps), tools=["Glob", "Skill"], permission_mode=mode)
    assert run.ending == ("Succeeded", None)
    assert "touched" not in files(runner)
    assert not runner.model.requests("Planted instructions")
