"""The log of a container, which people read while the turn goes."""

import logging
import sys

from belfry.runner.redaction import Redactor
from belfry.runner.reports import printable


class ReadableLines(logging.Formatter):
    """The model and the tools write most of the log, so their text can neither steer a terminal nor pass for a line."""

    def __init__(self, redactor: Redactor) -> None:
        super().__init__("%(asctime)s %(message)s", "%H:%M:%S")
        self._redactor = redactor

    def format(self, record: logging.LogRecord) -> str:
        return printable(self._redactor.text(super().format(record))).replace("\n", "\n         ")


def log_to_stdout(redactor: Redactor) -> None:
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(ReadableLines(redactor))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("belfry.runner").setLevel(logging.INFO)
