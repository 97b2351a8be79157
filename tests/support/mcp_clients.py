"""Belfry's MCP endpoint, called with the official client."""

import asyncio
import json
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


class Mcp:
    def __init__(self, operator, token, query=""):
        self._url, self._headers = f"{operator.url}/mcp{query}", {"Authorization": f"Bearer {token}"}
        self.called = set()

    def tools(self):
        async def listed():
            async with self._client() as client:
                return {tool.name for tool in (await client.list_tools()).tools}

        return asyncio.run(listed())

    def __call__(self, tool, **arguments):
        """The result, or the text of the error."""
        return self.at_once(tool, [arguments])[0]

    def at_once(self, tool, calls):
        async def results():
            async with self._client() as client:
                return await asyncio.gather(*(client.call_tool(tool, arguments) for arguments in calls))

        self.called.add(tool)
        return [_read(result) for result in asyncio.run(results())]

    @asynccontextmanager
    async def _client(self):
        async with (
            httpx2.AsyncClient(headers=self._headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(self._url, http_client=http)) as client,
        ):
            yield client


def _read(result):
    (block,) = result.content
    assert result.is_error == block.text.startswith("Error"), block.text
    return block.text if result.is_error else json.loads(block.text)
