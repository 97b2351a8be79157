"""A held pod's container with the checkout's credentials: at the release it fetches the head again, and exits."""

import asyncio
import signal
from contextlib import suppress

from aiohttp import ClientError, ClientSession, WSMsgType

from belfry.model.run import Report
from belfry.runner.checkout import check_out_the_workspace
from belfry.runner.checkout_access import CheckoutFailed
from belfry.runner.lifeline import connect
from belfry.runner.messages import LOOPBACK, REFRESH_ROUTE, gateway_port
from belfry.runner.reports import TERMINATED, failed, fitted


def main() -> None:
    """Exits with 0 however it went: the gateway has the word on the run."""
    # An exception, so that a git in progress is ended too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        try:
            asyncio.run(_refresh_at_the_release())
        except (ClientError, OSError) as error:
            print(f"No connection to the gateway: {str(error) or 'it never listened'}")


async def _refresh_at_the_release() -> None:
    async with (
        ClientSession() as http,
        await connect(http, f"http://{LOOPBACK}:{gateway_port()}{REFRESH_ROUTE}") as socket,
    ):
        report = TERMINATED
        try:
            if (await socket.receive()).type is WSMsgType.TEXT:
                report = fitted(_refreshed())
                print(report.summary)
        finally:
            with suppress(ConnectionError):
                await socket.send_str(report.model_dump_json())


def _refreshed() -> Report:
    try:
        return Report(outcome="Succeeded", summary=check_out_the_workspace(again=True))
    except (CheckoutFailed, OSError) as error:
        return failed("CheckoutFailed", str(error))


if __name__ == "__main__":
    main()
