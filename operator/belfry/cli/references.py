"""From what a user types to a run or a chat. The name of a trigger stands for its latest run."""

from belfry.cli.direct import Direct
from belfry.cli.failures import Failure
from belfry.cli.rest import Rest
from belfry.core.quoting import quoted
from belfry.core.resources import Key
from belfry.model.base import Json


async def run_named(rest: Rest, name: str) -> tuple[Key, Json]:
    # Status comes first, since the store hears of a run a moment later.
    view = await Direct(rest.connection).find(name)
    latest = view and (view.status.active[-1] if view.status.active else view.last_run)
    if found := await rest.find("runs", latest.job if latest else name):
        return found[0], found[1]["run"]
    for project in await rest.projects():
        async for run in rest.items(project, "runs", trigger=name):
            if run["outcome"] != "Skipped":
                return project, run
    if view:
        raise Failure(f"the trigger {view.name} has not run yet; start it with `belfry run {view.name}`")
    raise Failure(f"nothing in the namespace {rest.connection.namespace} is called {quoted(name)}; see `belfry runs`")


async def chat_named(rest: Rest, name: str) -> tuple[Key, str]:
    if found := await rest.find("chats", name, limit=1):
        return found[0], name
    project, run = await run_named(rest, name)
    if not run.get("sessionId"):
        raise Failure(f"{run['id']} never started, so it has no chat; see `belfry runs`")
    return project, run["sessionId"]
