"""Runs a command against the cluster, and turns whatever stops it into one line."""

import asyncio
import gc
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress

from belfry.cli.connection import Connection, connect
from belfry.cli.failures import Failure, ending_on_failure
from belfry.cli.options import Options
from belfry.cluster.client import TRIGGERS, ApiError
from belfry.service.errors import ANSWERS, Forbidden, NotFound, TriggerFailed

COMPLETION_SECONDS = 3
_ASK = "ask an administrator for that right, or pick another namespace with -n"
_BY_STATUS = {0: "check it with `kubectl version`", 401: "log in again", 403: _ASK}
_BY_KIND: dict[type[Exception], str] = {
    Forbidden: _ASK,
    NotFound: "see `belfry list -A`",
    TriggerFailed: "`belfry doctor` says what to do",
}


def perform(options: Options, body: Callable[[Connection], Awaitable[None]]) -> None:
    async def connected() -> None:
        try:
            async with connect(options) as connection:
                await body(connection)
        except tuple(ANSWERS) as error:
            raise Failure(explained(error)) from None

    # An orderly end, which removes the temporary files that hold the kubeconfig's key.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    gc.freeze()  # or the collector walks all that was imported, again and again, during a long listing
    with ending_on_failure():
        asyncio.run(connected())


def explained(error: Exception) -> str:
    mend = _BY_STATUS.get(error.status) if isinstance(error, ApiError) else _BY_KIND.get(type(error))
    if isinstance(error, ApiError) and error.status == 404:
        return "the cluster lacks Belfry's CRDs; install the chart, or run `kubectl apply --server-side -f crds`"
    return f"{str(error).rstrip('.')}; {mend}" if mend else str(error)


def trigger_names(options: Options) -> list[str]:
    """For completion, which stays silent whatever goes wrong."""

    async def listed() -> list[str]:
        async with connect(options) as connection:
            pages = connection.client.pages(TRIGGERS, connection.namespace)
            return [body["metadata"]["name"] async for page in pages for body in page["items"]]

    with suppress(Failure, ApiError, TimeoutError):
        return asyncio.run(asyncio.wait_for(listed(), COMPLETION_SECONDS))
    return []
