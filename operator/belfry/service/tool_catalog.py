"""The tools that an editor offers, in Paddock's order and groups."""

from belfry.core.tools import PADDOCKS_BROWSER, WITHOUT_EFFECT
from belfry.model.base import Record


class GrantableTool(Record):
    name: str
    group: str
    description: str


def _idle(*tools: str) -> dict[str, str]:
    return {tool: f"Has no effect: {WITHOUT_EFFECT[tool]}." for tool in tools}


_GROUPS = {
    "read": {
        "Read": "Open files in the workspace.",
        "Glob": "Find files by the pattern of their names.",
        "Grep": "Search what files contain.",
    },
    "write": {
        "Edit": "Change parts of existing files.",
        "Write": "Create files or replace them whole.",
        "NotebookEdit": "Change the cells of Jupyter notebooks.",
        "Bash": "Run any command in the run's pod, which includes all that the file and web tools can do.",
    },
    "web": {"WebFetch": "Download a page and read it.", "WebSearch": "Look things up with a search engine."},
    "orchestration": {
        "Task": "Hand work to subagents, which have the same grant.",
        **_idle("TodoWrite"),
        "Skill": "Follow packaged instructions, within the same grant.",
        **_idle("ToolSearch", "ScheduleWakeup"),
        "Monitor": "Run a command in the background and watch its output. It is a shell, as Bash is.",
        **_idle("CronCreate", "CronList", "CronDelete"),
    },
    "browser": {PADDOCKS_BROWSER: 'Drive a browser, if the Project has an MCP server named "playwright".'},
}
GRANTABLE_TOOLS = tuple(
    GrantableTool(name=name, group=group, description=description)
    for group, tools in _GROUPS.items()
    for name, description in tools.items()
)
