"""The operator's HTTP application, and how errors become answers."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.requests import ClientDisconnect

from belfry.api.gateways import gateway_routes
from belfry.cluster.client import ApiError
from belfry.cluster.reviews import Unauthenticated
from belfry.controller.inbox import QueueFull
from belfry.controller.running import Controller
from belfry.store.store import StoreDown

ANSWERS: dict[type[Exception], tuple[int, str]] = {
    ClientDisconnect: (400, "invalid"),
    Unauthenticated: (401, "unauthenticated"),
    QueueFull: (429, "queue_full"),
    StoreDown: (503, "unavailable"),
    ApiError: (503, "unavailable"),
}


def make_app(controller: Controller) -> FastAPI:
    app = FastAPI(title="Belfry", openapi_url=None)
    app.include_router(gateway_routes(controller.intake))
    for kind in ANSWERS:
        app.add_exception_handler(kind, _answer)

    @app.get("/healthz")
    async def alive() -> PlainTextResponse:
        return PlainTextResponse("ok")

    @app.get("/readyz")
    async def synced() -> PlainTextResponse:
        return PlainTextResponse("ok") if controller.ready else PlainTextResponse("the cluster is not listed yet", 503)

    return app


async def _answer(request: Request, error: Exception) -> JSONResponse:
    status, code = next(answer for kind, answer in ANSWERS.items() if isinstance(error, kind))
    return JSONResponse(
        {"error": str(error), "code": code}, status, {"Retry-After": "5"} if status in (429, 503) else None
    )
