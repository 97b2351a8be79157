"""The moves of a file. Each is one rename, so that a kill or a second watcher finds it in exactly one place.

A file is first taken to `.sending/<id>/`. That gives it the id by which the operator knows a repeat, and frees
its name for the next message.
"""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

SENDING, PROCESSED, FAILED = ".sending", ".processed", ".failed"
REASON_SUFFIX = ".reason.txt"
MAX_NAME_BYTES = 255


class Folders:
    def __init__(self, root: Path) -> None:
        self._root = root

    def check(self) -> None:
        """Raises OSError if files could not be moved."""
        about = self._root.stat()
        if about.st_mode & stat.S_ISVTX and os.getuid() not in (0, about.st_uid):
            raise PermissionError("it has the sticky bit, which keeps others' files from being moved")
        for name in (SENDING, PROCESSED, FAILED):
            if not os.access(self._folder(name), os.W_OK | os.X_OK):
                raise PermissionError(f"{name} is not writable")

    def dropped(self) -> list[tuple[Path, os.stat_result]]:
        """In order of arrival. A move into the folder keeps a file's mtime, but not its ctime."""
        found = []
        for path in self._root.iterdir():
            if path.name.lower().endswith(".json") and not path.name.startswith("."):
                with suppress(FileNotFoundError):
                    if not stat.S_ISDIR((about := path.lstat()).st_mode):
                        found.append((path, about))
        return sorted(found, key=lambda file: (file[1].st_ctime_ns, file[1].st_mtime_ns, file[0].name))

    def take(self, path: Path) -> None:
        slot = self._folder(SENDING) / f"{time.time_ns()}-{token_hex(8)}"
        slot.mkdir()
        path.rename(slot / path.name)

    def taken(self) -> list[Path]:
        """Oldest first. The name of each one's folder is its id."""
        files: list[Path] = []
        for slot in sorted(self._folder(SENDING).iterdir()):
            with suppress(FileNotFoundError, NotADirectoryError):
                inside = [] if slot.is_symlink() else list(slot.iterdir())
                files += [path for path in inside if not path.name.startswith(".")]  # NFS leaves .nfs files
                if not inside:
                    with suppress(OSError):  # another watcher has just filled it
                        slot.rmdir()
        return files

    def make_durable(self, taken: Path) -> None:
        """Or a node that loses power would bring the file back without its id."""
        descriptor = os.open(taken.parent, os.O_RDONLY)
        with suppress(OSError):  # not every file system syncs folders
            os.fsync(descriptor)
        os.close(descriptor)

    def finish(self, taken: Path) -> None:
        taken.rename(self._free_place(taken, PROCESSED, MAX_NAME_BYTES))

    def fail(self, taken: Path, reason: str) -> None:
        place = self._free_place(taken, FAILED, MAX_NAME_BYTES - len(REASON_SUFFIX))
        beside = place.with_name(place.name + REASON_SUFFIX)
        # The reason first, so that no kill leaves a file without one.
        descriptor = os.open(beside, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(f"{reason}\n")
        try:
            taken.rename(place)
        except FileNotFoundError:
            if not os.path.lexists(place):  # another watcher has put it elsewhere
                beside.unlink()

    def _free_place(self, taken: Path, folder: str, most_bytes: int) -> Path:
        # A namesake that another watcher is about to move is either still taken or there already, in this order.
        contested = any(other.name == taken.name and other != taken for other in self.taken())
        place = self._folder(folder) / taken.name
        if contested or len(os.fsencode(taken.name)) > most_bytes or os.path.lexists(place):
            return place.with_name(f"{taken.stem[:48]}.{taken.parent.name}{taken.suffix}")
        return place

    def _folder(self, name: str) -> Path:
        """Made each time, since users clear these out by removing them."""
        folder = self._root / name
        folder.mkdir(exist_ok=True)
        if folder.is_symlink():
            raise NotADirectoryError(f"{name} is a symbolic link")
        return folder
