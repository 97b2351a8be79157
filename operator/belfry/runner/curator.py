"""The curator has no tools. The runner reads the files for it, and writes them from its answer."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from belfry.core.curation import CHANGELOG, OVERVIEW, Shown, curator_prompt, rewritten
from belfry.model.inbound import Payload
from belfry.model.run import PromptFile, Report
from belfry.runner.prompts import read_prompt

MAX_FILE_BYTES = 16 << 20


class Curator:
    def __init__(self, workspace: Path) -> None:
        """Raises ValueError if a file is there and cannot be read, since it would be lost by a rewrite."""
        self._workspace = workspace
        self._before = {name: self._read(name) for name in (OVERVIEW, CHANGELOG)}

    def prompt(self, instruction: str, runs: Sequence[Payload]) -> str:
        instructions = [instruction]
        with suppress(ValueError, OSError):
            sweep = PromptFile(root=str(self._workspace), folder=".paddock/hooks", name="sweep.md", origin="")
            instructions.append(read_prompt(sweep))
        return curator_prompt(instructions, {name: Shown.of(text) for name, text in self._before.items()}, runs)

    def apply(self, report: Report, answer: str) -> Report:
        if report.outcome != "Succeeded":
            return report
        try:
            sections = rewritten(answer)
        except ValueError as error:
            return report.model_copy(update={"outcome": "Failed", "reason": "MalformedAnswer", "summary": str(error)})
        try:
            said = [self._write(name, section) for name, section in sections.items()]
        except (ValueError, OSError) as error:
            return report.model_copy(update={"outcome": "Failed", "reason": "FileUnusable", "summary": str(error)})
        return report.model_copy(update={"summary": " ".join(said) or "Both files were up to date."})

    def _read(self, name: str) -> str:
        path = self._workspace / name
        # Another run could point a link at something that only this container has.
        if path.is_symlink() or (path.exists() and not (path.is_file() and path.stat().st_size <= MAX_FILE_BYTES)):
            raise ValueError(f"{name} is not a plain file of at most {MAX_FILE_BYTES:,} bytes")
        try:
            return path.read_text(encoding="utf-8-sig") if path.exists() else ""
        except (OSError, UnicodeError) as error:
            raise ValueError(f"{name} cannot be read as UTF-8: {error}") from None

    def _write(self, name: str, section: str) -> str:
        if self._read(name) != self._before[name]:
            return f"Left {name}, which changed meanwhile."
        draft = self._workspace / f".{name}.new"
        draft.unlink(missing_ok=True)
        with draft.open("x", encoding="utf-8", errors="replace") as file:
            file.write(Shown.of(self._before[name]).replaced_by(section))
        draft.replace(self._workspace / name)
        return f"Wrote {name}."
