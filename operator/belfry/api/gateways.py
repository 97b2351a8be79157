"""The routes that the gateway of a run calls."""

from typing import TypeVar

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import ValidationError

from belfry.api.bodies import bearer_token, limited_body
from belfry.controller.holding import StillHeld
from belfry.controller.intake import Intake
from belfry.model import history

Sent = TypeVar("Sent", history.Entries, history.RunResult)


def gateway_routes(intake: Intake) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    async def take(request: Request, kind: type[Sent]) -> Response:
        run = await intake.identify(bearer_token(request))
        body = await limited_body(request, history.MAX_REQUEST_BYTES)
        try:
            message = kind.model_validate_json(body)
        except ValidationError as error:
            raise HTTPException(400, error.errors()[0]["msg"]) from None
        await intake.take(run, message, len(body))
        return Response(status_code=204)

    @routes.post(history.CLAIM_ROUTE)
    async def claim(request: Request) -> Response:
        try:
            answer = await intake.claim(await intake.identify(bearer_token(request)))
        except StillHeld as held:
            raise HTTPException(history.STILL_HELD, str(held)) from None
        return Response(answer.model_dump_json(), media_type="application/json")

    @routes.post(history.ENTRIES_ROUTE)
    async def entries(request: Request) -> Response:
        return await take(request, history.Entries)

    @routes.post(history.RESULT_ROUTE)
    async def result(request: Request) -> Response:
        return await take(request, history.RunResult)

    return routes
