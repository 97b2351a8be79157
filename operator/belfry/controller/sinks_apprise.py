"""Sends one message through Apprise. It blocks, and is slow to import, so both happen on a thread."""

import logging
import re

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType
from apprise.plugins import url_to_dict

from belfry.model.sinks import EventKind

# A list of what is allowed, since Apprise also has notifiers that act on the machine that runs it.
# `https` is for the webhook URLs that Slack, Discord and others hand out.
SCHEMES = re.compile(
    r"(https|slack|mailtos?|discord|workflows?|gchat|tgram|mmosts?|matrixs?|rockets?|zulip|wxteams|signals?|ntfys?"
    r"|gotifys?|pover|pagerduty|opsgenie|twilio|sendgrid|mailgun|o365|apprises?|jsons?|forms?)://"
)
# These would read the operator's files, or follow a redirect.
REFUSED_OPTIONS = re.compile(r"template|attach|pgp|file|cert|^redirect$")
TYPES = {"failed": NotifyType.FAILURE, "succeeded": NotifyType.SUCCESS, "skipped": NotifyType.WARNING}

# Both quote URLs and answers in their logs.
for library in ("apprise", "urllib3"):
    logging.getLogger(library).setLevel(logging.CRITICAL + 1)


def notify(url: str, kind: EventKind, title: str, body: str) -> str | None:
    """Returns what went wrong, if anything did, in words that never quote the URL."""
    if not SCHEMES.match(url):
        return "the URL is not of a service that Belfry sends to"
    parsed = url_to_dict(url) or {}  # type: ignore[no-untyped-call]
    if refused := next(filter(None, map(REFUSED_OPTIONS.search, parsed.get("qsd", ()))), None):
        return f'the URL has a "{refused[0]}" option, which is not allowed'
    asset = AppriseAsset(app_id="Belfry", app_desc="Belfry", async_mode=False, http_redirects=False)
    service = Apprise.instantiate(url, asset=asset)
    if service is None:
        return "Apprise cannot use the URL"
    sent = Apprise(service, asset=asset).notify(
        body=body, title=title, notify_type=TYPES.get(kind, NotifyType.INFO), body_format=NotifyFormat.TEXT
    )
    return None if sent else f"{service.service_name} did not take the message"
