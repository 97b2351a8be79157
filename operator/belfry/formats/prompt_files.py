"""Whether an entry's promptFile is a key beside it or a file in the workspace."""

from belfry.core.prompts import check_prompt
from belfry.core.quoting import quoted
from belfry.formats.drafts import Draft, Setting
from belfry.formats.texts import file_text
from belfry.formats.trees import Unparsable


def is_prompt(key: str) -> bool:
    return key.lower().endswith(".md")


class PromptKeys:
    """The prompts of one ConfigMap, each checked once however many entries use it."""

    def __init__(self, setting: Setting) -> None:
        self._config_map = setting.config_map
        self._faults = {key: _fault(content) for key, content in setting.files.items() if is_prompt(key)}
        self._by_lower_case = {key.lower(): key for key in sorted(self._faults)}

    def resolve(self, draft: Draft) -> None:
        run = draft.spec["run"]
        if "promptFile" not in run:
            return
        run["promptFile"] = run["promptFile"].strip()
        if "promptsFrom" in run and run["promptsFrom"] != self._config_map:
            return
        place, key = draft.origin(("run", "promptFile")), run["promptFile"].removeprefix("./")
        if fault := self._faults.get(key):
            draft.faults.append(place.finding(f"{quoted(key)} {fault}"))
        elif key in self._faults and self._config_map:
            run |= {"promptFile": key, "promptsFrom": self._config_map}
            run.pop("promptDir", None)
        elif "promptsFrom" not in run and (similar := self._by_lower_case.get(key.lower())):
            draft.notes.append(place.finding(f"is read from the workspace, not from the {quoted(similar)} beside it"))


def _fault(content: str | bytes) -> str | None:
    try:
        check_prompt(file_text(content))
    except (Unparsable, ValueError) as error:
        return str(error)
    return None
