"""The route that the watcher of an inbox calls."""

from fastapi import APIRouter, HTTPException, Request, Response

from belfry.api.bodies import bearer_token, limited_body
from belfry.controller.running import Controller
from belfry.core.prompts import check_prompt
from belfry.model.channels import MAX_FILE_BYTES, MESSAGES_ROUTE, Drop


def channel_routes(controller: Controller) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.post(MESSAGES_ROUTE)
    async def message(request: Request) -> Response:
        watcher = await controller.channels.identify(bearer_token(request))
        try:
            drop = Drop.model_validate_json(await limited_body(request, MAX_FILE_BYTES))
            check_prompt(drop.message)
        except ValueError:
            raise HTTPException(400, "send an id and a message that is neither blank nor too long") from None
        if not await controller.channels.deliver(watcher, drop):
            raise HTTPException(409, "no channel listens on this inbox")
        return Response(status_code=202)

    return routes
