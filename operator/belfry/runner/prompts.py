"""Reads a turn's prompt file, at the last moment and from within its folder only."""

import os
from pathlib import Path

from belfry.core.prompts import MAX_PROMPT_BYTES, check_prompt
from belfry.core.quoting import quoted
from belfry.model.run import PromptFile


def read_prompt(file: PromptFile) -> str:
    """Raises ValueError, which names the file and the cause."""
    place = f"the prompt file {quoted(file.name)} in {file.origin}"
    # The folder itself is not resolved, since it may be a link that leads out.
    folder = Path(file.root).resolve() / file.folder
    path = Path(os.path.realpath(folder / file.name))
    if not path.is_relative_to(folder):
        raise ValueError(f"{place} is a link that leads out of it")
    if not path.is_file():
        raise ValueError(f"{place} does not exist")
    if path.suffix.lower() != ".md":
        raise ValueError(f"{place} is a link to a file that does not end in .md")
    if path.stat().st_size > MAX_PROMPT_BYTES:
        raise ValueError(f"{place} has {path.stat().st_size:,} bytes, and the limit is {MAX_PROMPT_BYTES:,}")
    try:
        prompt = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise ValueError(f"{place} cannot be read as UTF-8: {error}") from None
    try:
        check_prompt(prompt)
    except ValueError as error:
        raise ValueError(f"{place} {error}") from None
    return prompt
