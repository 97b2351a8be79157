"""Reading requests, within limits."""

from fastapi import HTTPException, Request

from belfry.cluster.reviews import PROXIED_AUTHORIZATION


def bearer_token(request: Request) -> str:
    given = request.headers.get(PROXIED_AUTHORIZATION) or request.headers.get("authorization", "")
    scheme, _, token = given.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def limited_body(request: Request, most: int) -> bytes:
    too_large = HTTPException(413, f"the body is larger than the limit of {most:,} bytes")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)
