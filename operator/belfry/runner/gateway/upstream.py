"""The calls to the model's API. Of a caller's request only a few headers come this far, and never its address."""

import asyncio
import json
import time
from collections.abc import Mapping
from contextlib import suppress

from aiohttp import ClientError, ClientRequest, ClientResponse, ClientSession, ClientTimeout
from yarl import URL

from belfry.model.base import Json
from belfry.runner.gateway.settings import Settings

MESSAGES_ROUTE, COUNT_ROUTE = "/v1/messages", "/v1/messages/count_tokens"
_HEADERS = ("anthropic-version", "anthropic-beta", "user-agent", "x-app", "x-claude-code-session-id")
_COUNTED_FIELDS = ("model", "messages", "system", "tools", "tool_choice", "thinking")
# An answer may take as long as the turn may.
_ANSWER_TIMEOUT, _COUNT_TIMEOUT = ClientTimeout(sock_connect=15), ClientTimeout(total=10)
# Well within the 15 s for which an idle connection is kept.
CONNECT_AHEAD_SECONDS = 3


def encoded(body: Json) -> bytes:
    # A lone surrogate becomes the JSON escape that it came as.
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


class Upstream:
    def __init__(self, settings: Settings, http: ClientSession) -> None:
        self._settings, self._http = settings, http

    async def connect_ahead(self) -> None:
        """Leaves a connection for the first request, which so need not wait for DNS and TLS. Nothing is sent on it."""
        if due := self._settings.turn.held_until:
            await asyncio.sleep(due.timestamp() - CONNECT_AHEAD_SECONDS - time.time())
        assert self._http.connector
        with suppress(ClientError, OSError, ValueError):  # the request itself will say what is wrong
            request = ClientRequest("POST", URL(self._settings.model_url), loop=asyncio.get_running_loop())
            (await self._http.connector.connect(request, [], _ANSWER_TIMEOUT)).release()

    async def post(
        self, route: str, body: Json, headers: Mapping[str, str], limit: ClientTimeout = _ANSWER_TIMEOUT
    ) -> ClientResponse:
        passed = {name: headers[name] for name in _HEADERS if name in headers}
        return await self._http.post(
            f"{self._settings.model_url}{route}?beta=true",
            data=encoded(body),
            headers=passed | {"x-api-key": self._settings.key, "content-type": "application/json"},
            allow_redirects=False,
            timeout=limit,
        )

    async def count_tokens(self, body: Json, headers: Mapping[str, str]) -> int | None:
        """The prompt's size by the API's own count, which is free. None if it does not tell."""
        counted = {name: body[name] for name in _COUNTED_FIELDS if name in body}
        with suppress(ClientError, TimeoutError, ValueError):
            async with await self.post(COUNT_ROUTE, counted, headers, _COUNT_TIMEOUT) as response:
                match await response.json():
                    case {"input_tokens": int(count)} if response.status == 200 and count > 0:
                        return count
        return None
