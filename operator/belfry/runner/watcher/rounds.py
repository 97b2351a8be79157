"""Which file goes next. The folder is polled, since NFS reports no changes."""

import logging
import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from belfry.model.channels import Drop
from belfry.runner.watcher.folders import Folders
from belfry.runner.watcher.messages import Bad, Locked, Unfinished, read_message

# Both are measured on the watcher's own clock, since a file server's may differ.
QUIET_SECONDS = 1
PATIENCE_SECONDS = 300
log = logging.getLogger(__name__)

Version = tuple[int, int, int]


class Rounds:
    def __init__(self, folders: Folders, send: Callable[[Drop], None], clock: Callable[[], float]) -> None:
        self._folders, self._send, self._clock = folders, send, clock
        self._first_seen: dict[Version, float] = {}
        # Kept from round to round, or a full queue would cost a listing for each file.
        self._line: deque[Path] = deque()

    def go(self) -> None:
        """Hands over what is ready. After NotStored or OSError, the next round goes on from there."""
        self._hand_over()
        if not self._line:
            self._line_up()
        while self._line:
            path = self._line.popleft()
            with suppress(FileNotFoundError):  # another watcher was first
                if self._quiet_for(path.lstat()) >= QUIET_SECONDS and self._verdict(path) is not None:
                    self._folders.take(path)
            self._hand_over()

    def _line_up(self) -> None:
        dropped = self._folders.dropped()
        present = {_version(about) for _, about in dropped}
        for path in self._folders.taken():
            with suppress(FileNotFoundError):
                present.add(_version(path.lstat()))
        now = self._clock()
        self._first_seen = {version: self._first_seen.get(version, now) for version in present}
        for path, about in dropped:
            if self._quiet_for(about) < QUIET_SECONDS:
                break  # so that none overtakes it
            self._line.append(path)

    def _hand_over(self) -> None:
        for path in self._folders.taken():
            with suppress(FileNotFoundError):
                # Read again, since another file may have had the name by the time it was taken.
                verdict = self._verdict(path)
                if isinstance(verdict, Bad):
                    self._folders.fail(path, str(verdict))
                    log.warning("%r failed: %s", path.name, verdict)
                elif verdict is not None:
                    self._folders.make_durable(path)
                    self._send(Drop(id=path.parent.name, message=verdict))
                    self._folders.finish(path)
                    log.info("%r is handed over", path.name)

    def _verdict(self, path: Path) -> str | Bad | None:
        """The message, or what is wrong, or None while the file has to wait."""
        try:
            return read_message(path)
        except Locked:
            return None
        except Unfinished as fault:
            if self._quiet_for(path.lstat()) < PATIENCE_SECONDS:
                return None
            return Bad(f"{fault} (unchanged for {PATIENCE_SECONDS // 60} minutes)")
        except Bad as fault:
            return fault

    def _quiet_for(self, about: os.stat_result) -> float:
        now = self._clock()
        return now - self._first_seen.setdefault(_version(about), now)


def _version(about: os.stat_result) -> Version:
    """Changes with each write, and not with a rename."""
    return about.st_ino, about.st_size, about.st_mtime_ns
