"""What all routes under a project share: a known caller, a bounded body, and the project's namespace."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.types import Message

from belfry.api.bodies import bearer_token, limited_body
from belfry.api.errors import Refusal
from belfry.service.access import Access, Scope

MAX_BODY_BYTES = 1 << 20


class AuthenticatedRoute(APIRoute):
    """FastAPI reads a whole body before any dependency runs, so the token and the size are checked ahead of it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            request.state.caller = await _access(request).caller(bearer_token(request))
            unread = [await limited_body(request, MAX_BODY_BYTES)]

            async def receive() -> Message:
                return {"type": "http.request", "body": unread.pop()} if unread else await request.receive()

            return await handle(Request(request.scope, receive))

        return guarded


def project_router(tag: str) -> APIRouter:
    return authenticated_router("/api/projects/{slug}", tag)


def authenticated_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=AuthenticatedRoute,
        dependencies=[Depends(HTTPBearer(auto_error=False, description="A Kubernetes token."))],
        responses={"4XX": {"model": Refusal}, 503: {"model": Refusal}},
    )


def _access(request: Request) -> Access:
    access: Access = request.app.state.access
    return access


async def _scope_finder(
    request: Request,
    slug: str,
    namespace: Annotated[str | None, Query(description="Needed if the caller sees the project in several.")] = None,
) -> Callable[[], Awaitable[Scope]]:
    return partial(_access(request).scope, request.state.caller, slug, namespace)


InProjectLater = Annotated[Callable[[], Awaitable[Scope]], Depends(_scope_finder)]


async def _scope(find: InProjectLater) -> Scope:
    return await find()


InProject = Annotated[Scope, Depends(_scope)]
