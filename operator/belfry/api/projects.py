"""The list of projects, and Paddock's other name for the default one."""

from fastapi import APIRouter, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from belfry.api.scopes import authenticated_router
from belfry.model.base import Record
from belfry.service.projects import Projects, ProjectView

ROOT, DEFAULT = "/api/root/", "/api/projects/default/"


class ProjectList(Record):
    projects: list[ProjectView]


def project_routes(projects: Projects) -> APIRouter:
    routes = authenticated_router("/api", "projects")

    @routes.get("/projects")
    async def list_projects(request: Request, namespace: str | None = None) -> ProjectList:
        return ProjectList(projects=await projects.listed(request.state.caller, namespace or None))

    return routes


class RootIsDefault:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(ROOT):
            scope = {**scope, "path": DEFAULT + scope["path"].removeprefix(ROOT)}
        await self._app(scope, receive, send)
