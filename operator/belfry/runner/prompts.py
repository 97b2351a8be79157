"""Reads a turn's prompt file, at the last moment and from within its folder only."""

import os
from pathlib import Path

from belfry.core.prompts import MAX_PROMPT_BYTES, check_prompt
from belfry.core.quoting import quoted
from belfry.model.run import PromptFile


def read_prompt(file: PromptFile, current: str | None = None) -> str:
    """`current` stands in for a file whose volume may lag, and is empty if that is gone.

    Raises ValueError, which names the file and the cause.
    """
    try:
        content = _content(file) if current is None else _current_content(current)
        prompt = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
        check_prompt(prompt)
    except (OSError, ValueError) as error:
        cause = f"cannot be read as UTF-8: {error}" if isinstance(error, OSError | UnicodeError) else error
        raise ValueError(f"the prompt file {quoted(file.name)} in {file.origin} {cause}") from None
    return prompt


def _content(file: PromptFile) -> bytes:
    # The folder itself is not resolved, since it may be a link that leads out.
    folder = Path(file.root).resolve() / file.folder
    path = Path(os.path.realpath(folder / file.name))
    if not path.is_relative_to(folder):
        raise ValueError("is a link that leads out of it")
    if not path.is_file():
        raise ValueError("does not exist")
    if path.suffix.lower() != ".md":
        raise ValueError("is a link to a file that does not end in .md")
    _check_size(path.stat().st_size)
    return path.read_bytes()


def _current_content(text: str) -> bytes:
    if not text:
        raise ValueError("does not exist, or is empty")
    _check_size(len(content := text.encode()))
    return content


def _check_size(size: int) -> None:
    if size > MAX_PROMPT_BYTES:
        raise ValueError(f"has {size:,} bytes, and the limit is {MAX_PROMPT_BYTES:,}")
