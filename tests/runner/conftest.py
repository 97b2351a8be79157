"""Contract tests: the real SDK against the scripted model. They must pass before the SDK's pin moves."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from scripted_model import ScriptedModel, serving

from support.gateway_peers import LocalGateway, StandInOperator, local_gateway, standing_in
from support.runner import LocalRunner, a_turn


@pytest.fixture
def model() -> Iterator[ScriptedModel]:
    with serving() as model:
        yield model


@pytest.fixture
def runner(tmp_path: Path, model: ScriptedModel) -> Iterator[LocalRunner]:
    runner = LocalRunner(tmp_path, model)
    yield runner
    runner.stop()


@pytest.fixture
def operator() -> Iterator[StandInOperator]:
    with standing_in() as operator:
        yield operator


@pytest.fixture
async def connected_gateway(model: ScriptedModel) -> AsyncIterator[Callable]:
    """Starts a gateway for a turn with these fields, before the scripted model or before the handler `api`."""
    async with AsyncExitStack() as stack:

        async def start(api: Callable[[web.BaseRequest], object] | None = None, **fields: object) -> LocalGateway:
            url = str((await stack.enter_async_context(RawTestServer(api))).make_url("")) if api else model.url
            gateway = await stack.enter_async_context(local_gateway(a_turn(**fields), url))
            await gateway.connect()
            stack.push_async_callback(gateway.lifeline.close)
            return gateway

        yield start
