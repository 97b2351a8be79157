"""How many runs each project has going, and which of its triggers wait for room, oldest first."""

from dataclasses import dataclass, field

from belfry.core.admission import Load
from belfry.core.resources import Key


@dataclass(slots=True)
class _Account:
    runs: dict[Key, int] = field(default_factory=dict)
    total: int = 0
    line: dict[Key, None] = field(default_factory=dict)


class Ledger:
    def __init__(self) -> None:
        self._accounts: dict[Key, _Account] = {}
        self._projects: dict[Key, Key] = {}

    def load(self, project: Key, trigger: Key) -> Load:
        account = self._accounts.get(project) or _Account()
        return Load(account.total - account.runs.get(trigger, 0), next(iter(account.line), trigger) != trigger)

    def enter(self, project: Key, trigger: Key, runs: int, *, waits: bool) -> list[Key]:
        """Returns the triggers whose turn it may be now."""
        woken = self.close(trigger) if self._projects.get(trigger, project) != project else []
        account = self._accounts.setdefault(project, _Account())
        freed = account.runs.get(trigger, 0) - runs
        left_line = trigger in account.line and not waits
        account.total -= freed
        account.runs[trigger] = runs
        self._projects[trigger] = project
        if waits:
            account.line.setdefault(trigger)
        else:
            account.line.pop(trigger, None)
            if not runs:
                del account.runs[trigger], self._projects[trigger]
        if not account.runs:
            del self._accounts[project]
        if account.line and (freed > 0 or left_line):
            woken.append(next(iter(account.line)))
        return woken

    def close(self, trigger: Key) -> list[Key]:
        project = self._projects.get(trigger)
        return self.enter(project, trigger, 0, waits=False) if project else []
