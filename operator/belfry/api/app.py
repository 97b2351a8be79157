"""The operator's HTTP application."""

from fastapi import FastAPI
from fastapi.responses import PlainTextResponse

from belfry import __version__
from belfry.api.channels import channel_routes
from belfry.api.chats import chat_routes
from belfry.api.errors import answer_errors
from belfry.api.gateways import gateway_routes
from belfry.controller.running import Controller
from belfry.service.access import Access
from belfry.service.chats import Chats


def make_app(controller: Controller) -> FastAPI:
    # FastAPI's own pages for the schema load scripts from a CDN.
    app = FastAPI(title="Belfry", version=__version__, docs_url=None, redoc_url=None)
    app.state.access = Access(controller.client, controller.world)
    app.include_router(gateway_routes(controller.intake))
    app.include_router(channel_routes(controller))
    app.include_router(chat_routes(Chats(controller)))
    answer_errors(app)

    @app.get("/healthz", include_in_schema=False)
    async def alive() -> PlainTextResponse:
        return PlainTextResponse("ok")

    @app.get("/readyz", include_in_schema=False)
    async def synced() -> PlainTextResponse:
        return PlainTextResponse("ok") if controller.ready else PlainTextResponse("the cluster is not listed yet", 503)

    return app
