"""`belfry operator`: the controller and the HTTP servers in one process."""

import asyncio
import gc
import logging
import signal
import sys

import uvloop
from kubernetes.aio.config.config_exception import ConfigException
from pydantic import ValidationError

from belfry.api.app import make_app
from belfry.api.server import Server
from belfry.api.webhooks import Webhooks
from belfry.cluster.client import Client
from belfry.controller.evaluating import Evaluator
from belfry.controller.running import Controller
from belfry.controller.settings import Settings
from belfry.store.store import NewerDatabase, Store

log = logging.getLogger(__name__)


def operate() -> None:
    try:
        settings = Settings()
    except ValidationError as error:
        sys.exit("\n".join(f"BELFRY_{str(detail['loc'][0]).upper()}: {detail['msg']}" for detail in error.errors()))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", level=logging.WARNING)
    logging.getLogger("belfry").setLevel(settings.log_level)
    # A burst makes many short-lived objects and few cycles. By default each full collection would walk all triggers.
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)
    try:
        failure = uvloop.run(_operate(settings))
    except* NewerDatabase as refusals:
        failure = str(_first(refusals))
    sys.exit(failure)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


async def _operate(settings: Settings) -> str | None:
    try:
        client = await Client.connect()
    except ConfigException as error:
        return f"Cannot find a cluster: {error} Set KUBECONFIG."
    try:
        store = Store(settings.database_url.get_secret_value())
    except ValueError as error:
        return f"BELFRY_DATABASE_URL: {error}"
    controller = Controller(client, store, settings)
    try:
        server = Server(make_app(controller), settings.host, settings.port)
    except OSError as error:
        return f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Set BELFRY_HOST or BELFRY_PORT."
    evaluator, port = Evaluator(), settings.port_for_webhooks
    try:
        hooks = Server(Webhooks(controller, evaluator), settings.host, port, public=True)
    except OSError as error:
        return f"Cannot listen on {settings.host}:{port}: {error.strerror}. Set BELFRY_WEBHOOK_PORT."
    log.info("Webhooks are on %s:%d", *hooks.sockets[0].getsockname()[:2])
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(server.serve(server.sockets))
        tasks.create_task(hooks.serve(hooks.sockets))
        tasks.create_task(_close_when(stop, hooks))
        await controller.run(stop)
        stop.set()
        server.should_exit = True
    await asyncio.gather(evaluator.close(), client.close(), store.close())
    return None


async def _close_when(stop: asyncio.Event, server: Server) -> None:
    """Ahead of the controller, so that deliveries under way still find the inbox writing."""
    await stop.wait()
    server.should_exit = True
