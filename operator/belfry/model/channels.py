"""What the watcher of an inbox and the operator say to each other."""

from typing import Annotated

from pydantic import Field

from belfry.model.base import Record
from belfry.model.names import GROUP

# Not the audience of runs, so that neither token works on the other's routes.
WATCHER_AUDIENCE = f"{GROUP}/channel"
MESSAGES_ROUTE = "/channel/messages"
# On a watcher's Deployment and pod. It says which inbox the bearer of a token may speak for.
INBOX_LABEL = f"{GROUP}/inbox"
INBOX_DIR = "/inbox"
# Room for the longest message with every character escaped.
MAX_FILE_BYTES = 1 << 20


class Drop(Record):
    """One dropped file. Sending it again changes nothing."""

    id: Annotated[str, Field(min_length=1, max_length=100)]
    """Made up when the file is taken, since neither its name nor its content tells it from a later one."""
    message: str
