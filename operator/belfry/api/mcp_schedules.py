"""Codumentor's ten scheduler tools. Its manual gives their names and no shapes, so results are in its snake_case."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import Field

from belfry.api.mcp_tools import Arguments, Blankable, Services, Text, Tool, Trimmed, shown
from belfry.core.durations import parse_duration
from belfry.core.tools import is_own
from belfry.model.base import Json, ShortText
from belfry.service.access import Scope
from belfry.service.runs import RunView
from belfry.service.schedules import Status, Wish, status_of
from belfry.service.trigger_patches import tool_names
from belfry.service.triggers import TriggerView


class Timed(Arguments):
    run_at: Text = None
    """For one run: a time to come, such as 2027-03-01T09:00:00Z. Without an offset it is local to timezone."""
    delay: Text = None
    """For one run, in place of run_at: how long from now, such as 90s, 2h or 1d."""
    cron: Text = None
    """For recurring runs: five cron fields."""
    timezone: Text = None
    """An IANA time zone. Default: the project's."""
    title: Annotated[ShortText | None, Blankable] = None
    """A few words for lists."""
    timeout_seconds: Annotated[int, Field(ge=1)] | None = None
    """A run is stopped after this long. Default: 1800."""

    @property
    def wish(self) -> Wish:
        return Wish(**self.model_dump(include={field.name for field in fields(Wish)}))


class NewSchedule(Timed):
    prompt: str
    """The first message of each run, which knows nothing of this conversation."""
    tools: list[str] | str | None = None
    """The tools of its runs. Default: for an agent its own, which is also the most; for a person the keeper's."""


class OfSchedule(Arguments):
    schedule_id: Trimmed


class Update(OfSchedule, Timed):
    prompt: Text = None


class Filter(Arguments):
    status: Annotated[Status | None, Blankable] = None


class Snooze(OfSchedule):
    until: Text = None
    """A time to come, such as 2027-03-01T09:00:00Z."""
    delay: Text = None
    """In place of until: how long from now, such as 2h."""


class History(OfSchedule):
    limit: Annotated[int, Field(ge=1, le=200)] = 20
    cursor: Text = None
    """From the previous answer, for older runs."""


class OfRun(Arguments):
    run_id: Trimmed
    schedule_id: Text = None


async def schedule_agent_run(services: Services, scope: Scope, given: NewSchedule) -> Json:
    """Schedules one later run (run_at or delay) or recurring ones (cron), each a fresh conversation that begins with
    the prompt. The schedule is active at once. Returns its schedule_id."""
    tools = None if given.tools is None else tool_names(given.tools)
    return _schedule(await services.schedules.create(scope, given.wish, tools))


async def list_scheduled_tasks(services: Services, scope: Scope, given: Filter) -> Json:
    """Lists your own schedules, the oldest first. All runs of one trigger are the same owner."""
    schedules = [_schedule(view) for view in await services.schedules.listed(scope, given.status)]
    return {"count": len(schedules), "schedules": schedules}


async def get_scheduled_task(services: Services, scope: Scope, given: OfSchedule) -> Json:
    """One schedule in full, with its latest run. That run's state is not_picked_up until a pod has started it."""
    last = await services.schedules.last_run(scope, given.schedule_id)
    view = await services.schedules.get(scope, given.schedule_id)
    run = view.spec.run if view.spec else None
    return _schedule(view) | {
        "prompt": run.prompt if run else None,
        "timeout_seconds": int(parse_duration(run.timeout).total_seconds()) if run and not view.problem else None,
        "tools": [tool for tool in view.tools or [] if not is_own(tool)],
        "waiting_for": view.waiting.message if view.waiting else None,
        "last_run": _run(last) if last else None,
    }


async def update_scheduled_task(services: Services, scope: Scope, given: Update) -> Json:
    """Changes a schedule's timing, timezone, title, prompt or timeout. What is not given stays."""
    return _schedule(await services.schedules.update(scope, given.schedule_id, given.wish))


async def pause_scheduled_task(services: Services, scope: Scope, given: OfSchedule) -> Json:
    """Stops a schedule from firing until it is resumed. Fires that fall in between are not made up for."""
    return _schedule(await services.schedules.pause(scope, given.schedule_id))


async def resume_scheduled_task(services: Services, scope: Scope, given: OfSchedule) -> Json:
    """Ends a pause or a snooze."""
    return _schedule(await services.schedules.resume(scope, given.schedule_id))


async def snooze_scheduled_task(services: Services, scope: Scope, given: Snooze) -> Json:
    """Moves a schedule's next fire to a given time. After that it goes on as before."""
    return _schedule(await services.schedules.snooze(scope, given.schedule_id, given.until, given.delay))


async def cancel_scheduled_task(services: Services, scope: Scope, given: OfSchedule) -> Json:
    """Ends a schedule for good. A run that is going finishes, and the history stays readable."""
    return _schedule(await services.schedules.cancel(scope, given.schedule_id))


async def list_scheduled_runs(services: Services, scope: Scope, given: History) -> Json:
    """Lists a schedule's runs and skipped fires, the latest first."""
    page = await services.schedules.history(scope, given.schedule_id, limit=given.limit, cursor=given.cursor)
    runs = [_run(run) for run in page.runs]
    return {"schedule_id": given.schedule_id, "count": len(runs), "runs": runs, "cursor": page.cursor}


async def get_scheduled_run_output(services: Services, scope: Scope, given: OfRun) -> Json:
    """A run's prompt, its final answer and a summary of its turns. The last two are null until it has ended."""
    detail = await services.schedules.output(scope, given.run_id, given.schedule_id)
    output = detail.output
    return _run(detail.run) | {
        "prompt": detail.run.prompt,
        "final_answer": output.answer if output else None,
        "turn_summary": output.turn_summary if output else None,
    }


def _schedule(view: TriggerView) -> Json:
    when, status = view.spec.trigger.wire() if view.spec else {}, status_of(view)
    return {
        "schedule_id": view.object_name,
        "title": view.trigger.title,
        "status": status,
        "cron": when.get("cron"),
        "run_at": when.get("runAt"),
        "timezone": when.get("timeZone"),
        "next_run_at": shown(view.snoozed_until or view.next_fire_time) if status == "active" else None,
        "last_run_at": shown(view.status.last_fire_time),
        "problem": view.problem,
    }


def _run(run: RunView) -> Json:
    state = {"ended": run.outcome.lower(), "pending": "not_picked_up"}.get(run.state, run.state)
    return {
        "run_id": run.id,
        "schedule_id": run.trigger,
        "session_id": run.session_id,
        "state": state,
        "reason": run.waiting_for or run.reason,
        "summary": run.summary,
        "due_at": shown(run.due_time),
        "started_at": shown(run.start_time),
        "finished_at": shown(run.finish_time),
        "cost_usd": run.cost_usd,
    }


TOOLS: list[Tool[Any]] = [
    Tool(schedule_agent_run, NewSchedule),
    Tool(list_scheduled_tasks, Filter),
    Tool(get_scheduled_task, OfSchedule),
    Tool(update_scheduled_task, Update),
    Tool(pause_scheduled_task, OfSchedule),
    Tool(resume_scheduled_task, OfSchedule),
    Tool(snooze_scheduled_task, Snooze),
    Tool(cancel_scheduled_task, OfSchedule),
    Tool(list_scheduled_runs, History),
    Tool(get_scheduled_run_output, OfRun),
]
