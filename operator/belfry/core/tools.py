"""The tools that the agent runtime has. It drops unknown names silently and widens on some, so we check each."""

from difflib import get_close_matches

BUILT_IN = (
    "Read", "Glob", "Grep", "Edit", "Write", "NotebookEdit", "Bash", "Monitor", "WebFetch", "WebSearch",
    "Task", "TaskStop", "ListAgents", "SendMessage", "Workflow", "Skill", "ReportFindings",
)  # fmt: skip
ALIASES = {"Agent": "Task"}
# These run any command. Task, Workflow and Skill do not: their subagents and snippets stay within the grant.
SHELLS = frozenset({"Bash", "Monitor"})

_GONE = "the agent runtime has no such tool"
_ENDS_WITH_THE_POD = "what it schedules would end with the run's pod"
_STAYS_IN_THE_WORKSPACE = "a run stays in its workspace, where the agent runtime makes no worktrees"
# Names in Paddock's catalog, or in the runtime, that load but give a run nothing.
WITHOUT_EFFECT = {
    "TodoWrite": _GONE,
    "ToolSearch": "all granted tools are loaded from the start",
    "ScheduleWakeup": _ENDS_WITH_THE_POD,
    "CronCreate": _ENDS_WITH_THE_POD,
    "CronList": _ENDS_WITH_THE_POD,
    "CronDelete": _ENDS_WITH_THE_POD,
    "EnterWorktree": _STAYS_IN_THE_WORKSPACE,
    "ExitWorktree": _STAYS_IN_THE_WORKSPACE,
    "mcp__playwright__*": 'the Project has no MCP server "playwright"',
}
_KNOWN = {name.lower(): name for name in (*BUILT_IN, *ALIASES, *WITHOUT_EFFECT)}


def canonical_tool(written: str) -> str:
    """The one name of a tool. Raises ValueError, with the mend, for anything but a single known name."""
    name = written.strip()
    if _KNOWN.get(name.lower()) == name:
        return ALIASES.get(name, name)
    if "(" in name:
        bare = name.partition("(")[0]
        raise ValueError(f'"{name}" is a pattern, which the runtime cannot hold a tool to; grant "{bare}" or drop it')
    if "," in name or len(name.split()) > 1:
        raise ValueError(f'"{name}" is several names in one; give each tool its own list item')
    if name.lower() == "default" or "*" in name:
        raise ValueError(f'"{name}" would grant more than it names; list each tool')
    if close := get_close_matches(name.lower(), _KNOWN, n=1):
        raise ValueError(f'unknown tool "{name}"; did you mean "{_KNOWN[close[0]]}"?')
    raise ValueError(f'unknown tool "{name}"; the built-in tools are {", ".join(BUILT_IN)}')
