"""Outcome events, and the places to which a Project has them sent."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from belfry.model.base import Spec, rules
from belfry.model.pods import KeyRef

EventKind = Literal["spawned", "skipped", "succeeded", "failed", "cancelled"]

ONE_CHANNEL = "a sink needs exactly one of cloudEvents and apprise"
ONE_URL = "cloudEvents needs exactly one of url and urlFrom"


class CloudEvents(Spec):
    model_config = rules(("has(self.url) != has(self.urlFrom)", ONE_URL))

    url: Annotated[str, Field(max_length=2048)] | None = None
    """An http:// or https:// URL, with no credentials in it."""
    url_from: KeyRef | None = None
    """The key of a Secret that holds the URL."""
    authorization_from: KeyRef | None = None
    """The key of a Secret that holds the whole Authorization header, such as `Bearer abc`."""

    @model_validator(mode="after")
    def _has_one_url(self) -> Self:
        if (self.url is None) == (self.url_from is None):
            raise ValueError(ONE_URL)
        return self


class Apprise(Spec):
    url_from: KeyRef
    """The key of a Secret that holds one Apprise URL, such as slack://... or mailtos://..."""


class Sink(Spec):
    model_config = rules(("has(self.cloudEvents) != has(self.apprise)", ONE_CHANNEL))

    name: Annotated[str, Field(max_length=63, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")]
    """Unique in the Project. What has been delivered is remembered by this name."""
    outcomes: Annotated[list[EventKind], Field(min_length=1, max_length=5)] = ["failed"]
    """The events that it is sent."""
    cloud_events: CloudEvents | None = None
    """Posts each event as a CloudEvent 1.0 in JSON."""
    apprise: Apprise | None = None
    """Sends each event as a message to Slack, by mail, or to another service that Apprise knows."""

    @model_validator(mode="after")
    def _has_one_channel(self) -> Self:
        if (self.cloud_events is None) == (self.apprise is None):
            raise ValueError(ONE_CHANNEL)
        return self
