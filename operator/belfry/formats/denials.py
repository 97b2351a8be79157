"""A legacy hook's deniedTools. A grant only lists what is allowed, so a denial holds only if it can be subtracted."""

from itertools import islice

from belfry.core.quoting import quoted
from belfry.core.tools import SHELLS, canonical_tool
from belfry.formats.entries import Finding
from belfry.formats.limits import MAX_FAULTS_PER_ENTRY
from belfry.formats.trees import Place

# A pattern on one of these is meant for the others too: Read(.env) is void while Grep can show the file.
_FAMILIES = (SHELLS, {"Read", "Glob", "Grep"}, {"Edit", "Write", "NotebookEdit"})
_MCP = "mcp__"


def allowed_without_denied(allowed: Place, denied: Place) -> tuple[list[str], list[Finding]]:
    """Takes two lists of text, either of which may be absent. The tools count only if there are no faults."""
    written: list[str] = allowed.value or []
    denials: list[str] = [name.strip() for name in denied.value or []]
    if not denials:
        return written, []
    if allowed.value is None:
        return [], [denied.finding("has nothing to be subtracted from; list the hook's tools in allowedTools")]
    try:
        granted = {_tool(name, allowed.at(index)): name for index, name in enumerate(written)}
        targets = [_target(name, denied.at(index)) for index, name in enumerate(denials)]
    except _UnknownTool as unknown:
        return [], [unknown.args[0]]
    left = set(granted) - {target for target, name in zip(targets, denials, strict=True) if "(" not in name}
    faults = (
        denied.at(index).finding(
            f"{quoted(name)} cannot be honoured while {' and '.join(sorted(ways))} can do the same; "
            "take that out of allowedTools, or drop the denial"
        )
        for index, (name, target) in enumerate(zip(denials, targets, strict=True))
        if (ways := _ways_around(name, target, left))
    )
    return [name for tool, name in granted.items() if tool in left], list(islice(faults, MAX_FAULTS_PER_ENTRY))


class _UnknownTool(Exception):
    pass


def _tool(name: str, place: Place) -> str:
    try:
        return canonical_tool(name)
    except ValueError as error:
        raise _UnknownTool(place.finding(str(error))) from None


def _target(denial: str, place: Place) -> str:
    return denial if denial.startswith(_MCP) else _tool(denial.partition("(")[0], place)


def _ways_around(denial: str, target: str, left: set[str]) -> set[str]:
    if target.startswith(_MCP):
        server = target.removeprefix(_MCP).partition("__")[0].rstrip("*")
        return {tool for tool in left if tool.startswith(_MCP + server)}
    if "(" in denial or target == "Bash":
        return left.intersection(next((family for family in _FAMILIES if target in family), {target}))
    return set()
