"""`belfry list` and `belfry describe`."""

from datetime import datetime

from belfry.cli.direct import Direct
from belfry.cli.habits import Format
from belfry.cli.terminal import from_now, labelled, one_line, show, table, tell
from belfry.core.jobs import instant
from belfry.service.triggers import TriggerView

HEADINGS = ("NAMESPACE", "NAME", "PROJECT", "STATE", "WHEN", "NEXT", "LAST RUN", "TOOLS")
TOOLS_LISTED = 4


async def list_triggers(direct: Direct, output: Format | None, *, everywhere: bool, project: str | None) -> None:
    views = await direct.listed(everywhere=everywhere, project=project)
    first = 0 if everywhere else 1
    if output:
        await direct.show_objects(output, views, as_list=True)
    elif views:
        show(table(HEADINGS[first:], (_row(view)[first:] for view in views)))
    else:
        tell(f"No triggers in {'any namespace' if everywhere else f'the namespace {direct.namespace}'}.")


async def describe(direct: Direct, name: str, output: Format | None) -> None:
    _, view = await direct.get(name)
    if output:
        await direct.show_objects(output, [view], as_list=False)
    else:
        show("\n".join(labelled(label, text, 13) for label, text in _facts(view).items() if text))


def _row(view: TriggerView) -> tuple[str, ...]:
    last = f"{run.outcome} {from_now(run.finish_time)}" if (run := view.last_run) else ""
    tools = f"{len(view.tools)} tools" if view.tools and len(view.tools) > TOOLS_LISTED else _tools(view)
    when, upcoming = one_line(view.condition, 50), from_now(view.next_fire_time)
    return view.namespace, view.name, view.trigger.project, view.state, when, upcoming, last, tools


def _facts(view: TriggerView) -> dict[str, str | None]:
    status, last, skip, run = view.status, view.last_run, view.status.last_skip, view.spec and view.spec.run
    return {
        "Name": view.name,
        "Namespace": view.namespace,
        "Project": view.trigger.project,
        "Managed by": view.managed_by,
        "State": view.state,
        "When": view.condition,
        "Next fire": _time(view.next_fire_time),
        "Snoozed to": _time(view.snoozed_until),
        "Tools": _tools(view),
        "Model": run.model if run else None,
        "Session": run.session if run else None,
        "Limits": f"{run.timeout}, {run.max_turns} turns, ${run.max_cost_usd:.2f}" if run else None,
        "Prompt": run.prompt if run else None,
        "Prompt file": run.prompt_file if run else None,
        "Running": "\n".join(f"{active.job}, since {_time(active.start_time)}" for active in status.active or []),
        "Waiting": view.waiting.message if view.waiting else None,
        "Last run": f"{last.outcome}: {last.job}, {_time(last.finish_time)}\n{last.summary}" if last else None,
        "Last skip": f"{skip.reason}, {_time(skip.time)}\n{skip.message}" if skip else None,
        "Conditions": "\n".join(f"{c.type}={c.status} ({c.reason}): {c.message}" for c in status.conditions),
    }


def _tools(view: TriggerView) -> str:
    return "" if view.tools is None else ",".join(view.tools) or "none"


def _time(moment: datetime | None) -> str | None:
    return f"{instant(moment)} ({from_now(moment)})" if moment else None
