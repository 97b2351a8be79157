"""The watcher's one request."""

from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from belfry.model.channels import MESSAGES_ROUTE, Drop

TIMEOUT_SECONDS = 30


class NotStored(Exception):
    """Or not known to be. The file waits, and is sent again."""


class Sender:
    def __init__(self, operator_url: str, token_file: Path) -> None:
        self._url, self._token_file = operator_url.rstrip("/") + MESSAGES_ROUTE, token_file
        self._opener = build_opener(ProxyHandler({}))

    def send(self, drop: Drop) -> None:
        try:
            # Read each time, since the kubelet rotates it.
            token = self._token_file.read_text().strip()
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            request = Request(self._url, drop.model_dump_json().encode(), headers)
            try:
                reply = self._opener.open(request, timeout=TIMEOUT_SECONDS)
            except HTTPError as refusal:
                reply = refusal
            with reply:
                if reply.status != 202:
                    raise NotStored(f"the operator answered {reply.status} {reply.read(500).decode(errors='replace')}")
        except (OSError, HTTPException) as error:
            raise NotStored(f"no answer from the operator: {error}") from None
