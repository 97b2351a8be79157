"""What a prompt and the name of a prompt file may be. The operator and the runner hold to the same rules."""

import re
from pathlib import PurePosixPath

from pydantic_core import to_json

from belfry.core.quoting import quoted
from belfry.model import names
from belfry.model.run import PromptFile
from belfry.model.trigger import Run

# The prompt travels in an annotation, and those of one object hold 256 KiB together.
MAX_PROMPT_BYTES = 128 * 1024
_CONFIG_MAP_KEY = re.compile(r"(?!\.\.)[-._a-zA-Z0-9]{1,253}")


def check_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise ValueError("is empty; say what the agent should do")
    if (size := len(to_json(prompt)) - 2) > MAX_PROMPT_BYTES:
        raise ValueError(f"takes {size:,} bytes as JSON, and the limit is {MAX_PROMPT_BYTES:,}; shorten it")


def check_prompt_file(name: str, *, in_config_map: bool) -> None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or "\\" in name or not name.isprintable():
        raise ValueError(f"{quoted(name)} leads out of the folder of prompts; name a file within it")
    if not name.lower().endswith(".md"):
        raise ValueError(f"{quoted(name)} does not end in .md")
    if in_config_map and not _CONFIG_MAP_KEY.fullmatch(name):
        raise ValueError(f"{quoted(name)} cannot be a key of a ConfigMap, which has only letters, digits and - _ .")


def prompt_file(run: Run) -> PromptFile | None:
    if run.prompt_file is None:
        return None
    if run.prompts_from:
        origin = f'the ConfigMap "{run.prompts_from}"'
        return PromptFile(root=names.PROMPTS_DIR, folder=".", name=run.prompt_file, origin=origin)
    folder = f".paddock/{run.prompt_dir}"
    return PromptFile(
        root=names.WORKSPACE_DIR, folder=folder, name=run.prompt_file, origin=f"the workspace's {folder}/"
    )
