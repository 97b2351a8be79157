"""Which Service is Belfry's. It is sent the user's token, and anyone can label a Service in a namespace of theirs."""

import os
import re
from contextlib import suppress

from belfry.cli.failures import Failure
from belfry.cluster.client import ApiError, Client, Kind
from belfry.core.quoting import quoted
from belfry.core.resources import Key
from belfry.model import names

USUAL = ("belfry", "belfry")
SERVICES = Kind("", "v1", "services", "app.kubernetes.io/name=belfry")
DEFINITIONS = Kind("apiextensions.k8s.io", "v1", "customresourcedefinitions")
_HELM = ("meta.helm.sh/release-namespace", "meta.helm.sh/release-name")


async def locate(client: Client) -> Key:
    if given := os.environ.get("BELFRY_SERVICE"):
        if not (match := re.fullmatch(r"([a-z0-9-]+)/([a-z0-9-]+)", given)):
            raise Failure(f"BELFRY_SERVICE is {quoted(given)}; write it as namespace/name")
        return match[1], match[2]
    labelled = await _labelled(client)
    if not labelled or USUAL in labelled:
        return USUAL
    release = await _release(client)
    if vouched := [key for key, instance in labelled.items() if (key[0], instance) == release]:
        return vouched[0]
    seen = ", ".join("/".join(key) for key in list(labelled)[:5])
    raise Failure(f"nothing proves that {seen} is Belfry's Service; if it is, set BELFRY_SERVICE to its namespace/name")


async def _labelled(client: Client) -> dict[Key, str | None]:
    """With the release that each claims to be of."""
    try:
        found = [service["metadata"] async for page in client.pages(SERVICES, None) for service in page["items"]]
    except ApiError as error:
        if error.status != 403:
            raise
        return {}
    return {(each["namespace"], each["name"]): each["labels"].get("app.kubernetes.io/instance") for each in found}


async def _release(client: Client) -> tuple[str, ...] | None:
    """The one that installed the CRD, which only an administrator can write."""
    with suppress(ApiError, KeyError):
        definition = await client.request("GET", DEFINITIONS.path(None, f"triggers.{names.GROUP}"))
        return tuple(definition["metadata"]["annotations"][key] for key in _HELM)
    return None
