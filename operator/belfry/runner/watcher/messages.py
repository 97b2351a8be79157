"""From a dropped file to its message, or to what is wrong with it."""

import errno
import fcntl
import json
import os
import stat
from pathlib import Path

from belfry.core.prompts import check_prompt
from belfry.model.channels import MAX_FILE_BYTES

EXAMPLE = '{"message": "what the agent should do"}'


class Bad(Exception):
    """No further writing can mend the file."""


class Unfinished(Exception):
    """Its writer may yet mend the file."""


class Locked(Exception):
    """Its writer says that it is not done."""


def read_message(path: Path) -> str:
    mode = path.lstat().st_mode
    if not stat.S_ISREG(mode):
        kind = "a symbolic link" if stat.S_ISLNK(mode) else "a pipe, a socket or a device"
        raise Bad(f"it is {kind}; drop a regular file")
    try:
        # The flags are for a link or a pipe that has taken the file's place this instant.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
            _check_unlocked(file.fileno())
            content = file.read(MAX_FILE_BYTES + 1) or b""
    except PermissionError:
        raise Unfinished(f"user {os.getuid()} may not read it; give it a mode such as 644") from None
    return parse_message(content)


def parse_message(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise Bad(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        # Objects as pairs, so that a second "message" is seen. Numbers are of no interest, however long.
        document = json.loads(content, object_pairs_hook=tuple, parse_int=float)
    except UnicodeDecodeError as error:
        raise Unfinished(f"it is not UTF-8 (at byte {error.start}); save it as that") from None
    except (ValueError, RecursionError) as error:
        raise Unfinished(f"it is not JSON: {error}") from None
    if not isinstance(document, tuple):
        raise Bad(f"it is not a JSON object; write {EXAMPLE}")
    messages = [value for key, value in document if key == "message"]
    if len(messages) != 1:
        raise Bad(f'it has {"more than one" if messages else "no"} "message"; write {EXAMPLE}')
    if not isinstance(message := messages[0], str):
        raise Bad(f'its "message" is not a string; write {EXAMPLE}')
    try:
        message.encode()
        check_prompt(message)
    except UnicodeEncodeError as error:
        raise Bad(f'its "message" has half a surrogate pair at character {error.start + 1}') from None
    except ValueError as error:
        raise Bad(f'its "message" {error}') from None
    return message


def _check_unlocked(descriptor: int) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        # Any other error is a volume without locks.
        if error.errno == errno.EWOULDBLOCK:
            raise Locked from None
