"""How the page says times, money, causes and outcomes."""

from datetime import datetime

TONES = {"Succeeded": "good", "Failed": "bad", "Lost": "bad", "Skipped": "warn", "Running": "busy", "Cancelled": "idle"}
STATES = {
    "armed": ("Enabled", "good"),
    "running": ("Running", "busy"),
    "waiting": ("Waiting", "warn"),
    "broken": ("Not ready", "bad"),
    "paused": ("Paused", "warn"),
    "snoozed": ("Snoozed", "warn"),
    "disabled": ("Disabled", "idle"),
    "finished": ("Finished", "idle"),
    "pending": ("Pending", "idle"),
}
# The icon, the badge, and the end of "Fired by".
CAUSES = {
    "schedule": ("schedule", "Schedule", "its schedule"),
    "request": ("play", "Run now", "a request to run now"),
    "reply": ("reply", "Reply", "a reply"),
    "spawn": ("reply", "Spawn", "another run"),
    "webhook": ("webhook", "Webhook", "a webhook delivery"),
    "channel": ("channel", "Channel", "a file in its inbox"),
    "onArchive": ("event", "onArchive", "onArchive: a chat was archived"),
    "afterTurn": ("event", "afterTurn", "afterTurn: a turn ended"),
    "onRunSucceeded": ("event", "onRunSucceeded", "onRunSucceeded: another trigger's run succeeded"),
    "onRunFailed": ("event", "onRunFailed", "onRunFailed: another trigger's run failed"),
}
NOTICES = {
    "create": "Created {}.",
    "save": "Saved {}.",
    "enable": "Enabled {}.",
    "disable": "Disabled {}.",
    "pause": "Paused {}.",
    "resume": "Resumed {}.",
    "started": "Started a run of {}.",
    "queued": "The run of {} is queued.",
    "requested": "Asked {} to run now.",
    "delete": "Deleted {}. Its chats are kept.",
    "reply": "Your reply is queued.",
    "archive": "Archived the chat.",
    "restore": "Restored the chat.",
    "cancel": "Asked the run to stop.",
    "ended": "The run had already ended.",
}
TOOLS = {
    "Read": "Read files",
    "Glob": "Find files by name",
    "Grep": "Search in files",
    "Edit": "Change files",
    "Write": "Create files",
    "NotebookEdit": "Change notebooks",
    "Bash": "Run any command",
    "Monitor": "Watch any command",
    "WebFetch": "Fetch a URL",
    "WebSearch": "Search the web",
    "Task": "Start a subagent",
    "TaskStop": "Stop a background task",
    "ListAgents": "List its subagents",
    "SendMessage": "Write to a subagent",
    "Workflow": "Run a workflow",
    "Skill": "Use a skill",
    "ReportFindings": "Report review findings",
}


def notice(done: str, about: str) -> str:
    return NOTICES.get(done, "").format(about)


def cause(name: str) -> tuple[str, str, str]:
    return CAUSES.get(name, ("event", name, name))


def money(usd: float) -> str:
    return f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"


def span(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * length:
            return f"{round(seconds / length):,} {unit}"
    return f"{seconds:.0f} s"


def distance(moment: datetime, now: datetime) -> str:
    seconds = (moment - now).total_seconds()
    if abs(seconds) < 1:
        return "now"
    return f"in {span(seconds)}" if seconds > 0 else f"{span(-seconds)} ago"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
