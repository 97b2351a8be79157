"""`python -m belfry.runner.watcher OPERATOR_URL`"""

import logging
import os
import signal
import sys
import time
from pathlib import Path

from belfry.model import names
from belfry.model.channels import INBOX_DIR
from belfry.runner.watcher.folders import Folders
from belfry.runner.watcher.rounds import Rounds
from belfry.runner.watcher.sending import NotStored, Sender

POLL_SECONDS = 1
log = logging.getLogger(__name__)


def main(operator_url: str) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", stream=sys.stdout)
    # It is safe to stop anywhere, but a container's first process ignores a signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    os.umask(0o002)  # senders in the volume's group may clear out what is done
    folders = Folders(Path(INBOX_DIR))
    rounds = Rounds(folders, Sender(operator_url, Path(names.TOKEN_DIR, names.TOKEN_NAME)).send, time.monotonic)
    obstacle = None
    while True:
        try:
            folders.check()
        except OSError as error:
            # The last line of the log becomes the status of the channels.
            sys.exit(f"user {os.getuid()} cannot move files in the volume: {error}")
        try:
            rounds.go()
            obstacle = None
        except (NotStored, OSError) as error:
            if str(error) != obstacle:
                log.warning("Files wait: %s", obstacle := str(error))
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    main(*sys.argv[1:])
