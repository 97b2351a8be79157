"""Ends a runtime that hangs, and what its shell commands left behind. Outside Linux this does nothing."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Makes descendants whose parent has died our children, as they are for a container's first process."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill_children() -> list[int]:
    children = _children()
    for child in children:
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)
    return children


def kill_descendants() -> None:
    # Each round's grandchildren are the next round's children.
    while killed := kill_children():
        for child in killed:
            with suppress(ChildProcessError):
                os.waitpid(child, 0)


def _children() -> list[int]:
    children = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has just ended
            _state, parent, *_ = (process / "stat").read_bytes().rpartition(b")")[2].split()
            if int(parent) == os.getpid():
                children.append(int(process.name))
    return children
