"""All of the page: its projects, its static files, and the tabs of a project."""

from functools import cache
from importlib.resources import files

from fastapi import APIRouter, Request, Response

from belfry.api.page.chats import chat_pages
from belfry.api.page.editing import editor_pages
from belfry.api.page.history import history_pages
from belfry.api.page.rendering import redirect, render
from belfry.api.page.routing import PageRoute
from belfry.api.page.triggers import trigger_pages
from belfry.api.page.wrapping import ROOT, SAFEGUARDS
from belfry.controller.running import Controller
from belfry.service.chats import Chats
from belfry.service.errors import NotFound
from belfry.service.projects import Projects
from belfry.service.runs import Runs
from belfry.service.triggers import Triggers

STATIC = {
    "page.css": "text/css",
    "live.js": "text/javascript",
    "editor.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
KEPT_A_WHILE = {"Cache-Control": "private, max-age=300"}


@cache
def _static(name: str) -> bytes:
    return (files("belfry.api.page") / "static" / name).read_bytes()


def page_routes(controller: Controller) -> APIRouter:
    world = controller.world
    projects, triggers = Projects(world), Triggers(controller.client, world)
    chats, runs = Chats(controller), Runs(controller)
    routes = APIRouter(prefix=ROOT.rstrip("/"), route_class=PageRoute, include_in_schema=False)

    @routes.get("/")
    async def list_projects(request: Request, namespace: str | None = None) -> Response:
        caller = request.state.caller
        found = await projects.listed(caller, namespace)
        if namespace and len(found) <= 1:
            # An empty namespace has the implicit project, which no list shows.
            scope = await request.app.state.access.scope(caller, found[0].slug if found else "default", namespace)
            return redirect(request, scope, "triggers")
        return render(request, "projects.html", {"projects": found})

    @routes.get("/static/{name}")
    async def static_file(name: str) -> Response:
        if name not in STATIC:
            raise NotFound(f"No such file: {name}")
        return Response(_static(name), headers=SAFEGUARDS | KEPT_A_WHILE, media_type=STATIC[name])

    routes.include_router(trigger_pages(triggers))
    routes.include_router(editor_pages(triggers, world))
    routes.include_router(chat_pages(chats, runs, triggers))
    routes.include_router(history_pages(runs, triggers, world))

    @routes.get("/{rest:path}")
    async def unknown() -> Response:
        raise NotFound("There is no such page")

    return routes
