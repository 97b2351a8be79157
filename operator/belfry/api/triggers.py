"""Paddock's six routes for triggers, and ours for pausing and snoozing."""

from typing import Annotated, Literal

import orjson
from fastapi import APIRouter, Body, Query, Response
from pydantic import Field, SkipValidation

from belfry.api.errors import Refusal
from belfry.api.paddock_bodies import spec_from
from belfry.api.paddock_shapes import Definition, RuntimeItem, TriggerDto, runtime_item, trigger_dto
from belfry.api.scopes import InProject, InProjectLater, project_router
from belfry.core.instants import parse_instant
from belfry.formats.object_names import is_object_name
from belfry.model.base import Json, Record
from belfry.model.status import TriggerStatus
from belfry.service.errors import Conflict, Invalid
from belfry.service.tool_catalog import GRANTABLE_TOOLS, GrantableTool
from belfry.service.trigger_specs import stored_spec
from belfry.service.trigger_views import State
from belfry.service.triggers import Fired, Triggers, TriggerView

# Paddock's own, since its clients know no fields for the others.
CATALOG = {
    "grantableTools": [tool.wire() for tool in GRANTABLE_TOOLS],
    "events": ["onArchive", "afterTurn"],
    "triggerTypes": ["schedule", "event", "webhook"],
}
OptionalLimit = Annotated[int | None, Query(ge=1, description="Without it, all of them.")]


class TriggerList(Record):
    triggers: list[TriggerDto]
    grantable_tools: list[GrantableTool]
    events: list[str]
    trigger_types: list[str]
    cursor: str | None = None


class Runtime(Record):
    runtime: list[RuntimeItem]
    cursor: str | None = None


class OneTrigger(Record):
    trigger: TriggerDto


class Standing(Record):
    name: str
    state: State
    condition: str
    status: TriggerStatus


class Removed(Record):
    ok: Literal[True] = True
    name: str
    removed: bool


class Requested(Fired):
    ok: Literal[True] = True
    name: str


class Snooze(Record):
    until: Annotated[str, Field(json_schema_extra={"format": "date-time"})]
    """Such as 2027-03-01T09:00:00Z."""


def trigger_routes(triggers: Triggers) -> APIRouter:
    routes = project_router("triggers")

    @routes.get("/triggers", response_model=TriggerList)
    async def list_triggers(scope: InProject, cursor: str = "", limit: OptionalLimit = None) -> Response:
        views, more = _page(await triggers.listed(scope), cursor, limit)
        return _json({"triggers": [trigger_dto(view, view.spec) for view in views if view.spec]} | CATALOG | more)

    # Ahead of the next route, which would take "runtime" for a name.
    @routes.get("/triggers/runtime", response_model=Runtime)
    async def runtime(scope: InProject, cursor: str = "", limit: OptionalLimit = None) -> Response:
        views, more = _page(await triggers.listed(scope), cursor, limit)
        return _json({"runtime": [runtime_item(view) for view in views if view.spec]} | more)

    @routes.get("/triggers/{name}", response_model=OneTrigger)
    async def get_trigger(scope: InProject, name: str) -> Response:
        return _one(await triggers.get(scope, name))

    @routes.put("/triggers/{name}", response_model=OneTrigger)
    async def put_trigger(
        find_scope: InProjectLater, slug: str, name: str, body: Annotated[SkipValidation[Definition], Body()]
    ) -> Response:
        """Creates it, or replaces it whole."""
        # Paddock's order: the name, the body, and only then the project.
        if not is_object_name(name):
            triggers.check_name(name)
        spec = spec_from(body)
        stored_spec(spec, slug if is_object_name(slug) else "default")
        return _one(await triggers.put(await find_scope(), name, spec))

    @routes.delete("/triggers/{name}")
    async def remove_trigger(scope: InProject, name: str) -> Removed:
        return Removed(name=name, removed=await triggers.remove(scope, name))

    @routes.post("/triggers/{name}/run", status_code=202, responses={502: {"model": Refusal}})
    async def run_trigger(scope: InProject, name: str) -> Requested:
        return Requested(name=name, **dict(await triggers.run_now(scope, name)))

    @routes.get("/triggers/{name}/status", response_model_exclude_none=True)
    async def trigger_status(scope: InProject, name: str) -> Standing:
        view = await triggers.get(scope, name)
        return Standing(name=view.name, state=view.state, condition=view.condition, status=view.status)

    @routes.post("/triggers/{name}/pause", response_model=OneTrigger)
    async def pause_trigger(scope: InProject, name: str) -> Response:
        return _one(await triggers.pause(scope, name))

    @routes.post("/triggers/{name}/resume", response_model=OneTrigger)
    async def resume_trigger(scope: InProject, name: str) -> Response:
        return _one(await triggers.resume(scope, name))

    @routes.post("/triggers/{name}/snooze", response_model=OneTrigger)
    async def snooze_trigger(scope: InProject, name: str, body: Snooze) -> Response:
        try:
            until = parse_instant(body.until)
        except ValueError as error:
            raise Invalid(f"until: {error}") from None
        return _one(await triggers.snooze(scope, name, until))

    return routes


def _page(views: list[TriggerView], cursor: str, limit: int | None) -> tuple[list[TriggerView], Json]:
    rest = [view for view in views if view.object_name > cursor] if cursor else views
    if limit is None or len(rest) <= limit:
        return rest, {}
    return rest[:limit], {"cursor": rest[limit - 1].object_name}


def _one(view: TriggerView) -> Response:
    if view.spec is None:
        raise Conflict(f"The spec of {view.name} cannot be read: {view.problem}")
    return _json({"trigger": trigger_dto(view, view.spec)})


def _json(body: Json) -> Response:
    return Response(orjson.dumps(body), media_type="application/json")
