"""Writes prompts that the scripted model plays."""

import json

from belfry.model.base import Json


def script(*steps: Json) -> str:
    return "\n".join(f"script: {json.dumps(step)}" for step in steps)


def call(tool: str, **arguments: object) -> Json:
    return {"tool": tool, "input": arguments}
