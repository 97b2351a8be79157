"""`belfry operator`: the controller and the HTTP server in one process."""

import asyncio
import logging
import signal
import sys

import uvloop
from kubernetes.aio.config.config_exception import ConfigException
from pydantic import ValidationError

from belfry.api.app import make_app
from belfry.api.server import Server
from belfry.cluster.client import Client
from belfry.controller.running import Controller
from belfry.controller.settings import Settings
from belfry.store.store import NewerDatabase, Store


def operate() -> None:
    try:
        settings = Settings()
    except ValidationError as error:
        sys.exit("\n".join(f"BELFRY_{str(detail['loc'][0]).upper()}: {detail['msg']}" for detail in error.errors()))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", level=logging.WARNING)
    logging.getLogger("belfry").setLevel(settings.log_level)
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
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(server.serve(server.sockets))
        await controller.run(stop)
        server.should_exit = True
    await asyncio.gather(client.close(), store.close())
    return None
