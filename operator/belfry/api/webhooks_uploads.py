"""Bounds on what callers who have proved nothing yet can hold: time and memory for their bodies."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.exceptions import HTTPException
from starlette.requests import Request

MAX_BODY_BYTES = 5 * 2**20
# A body of the usual size is not charged to the shared room, so large uploads cannot crowd it out.
FREE_BYTES = 128 * 1024
SHARED_BYTES = 64 * 2**20
UPLOAD_SECONDS = 10


def check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"the body is larger than the limit of {MAX_BODY_BYTES:,} bytes")


class Uploads:
    def __init__(self) -> None:
        self._held = 0

    @asynccontextmanager
    async def body_of(self, request: Request) -> AsyncIterator[bytes]:
        """It is charged as it arrives, so a Content-Length alone takes no room."""
        chunks: list[bytes] = []
        size = charged = 0
        try:
            try:
                async with asyncio.timeout(UPLOAD_SECONDS):
                    async for chunk in request.stream():
                        size += len(chunk)
                        check_size(size)
                        more = max(0, size - FREE_BYTES) - charged
                        if self._held + more > SHARED_BYTES:
                            raise HTTPException(503, "too many large deliveries are arriving at once")
                        self._held, charged = self._held + more, charged + more
                        chunks.append(chunk)
            except TimeoutError:
                raise HTTPException(408, f"the body did not arrive within {UPLOAD_SECONDS} s") from None
            body, chunks = b"".join(chunks), []
            yield body
        finally:
            self._held -= charged
