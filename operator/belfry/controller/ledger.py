"""How many runs each pool (a project, or a group in one) has going, and who waits for room, oldest first."""

from dataclasses import dataclass, field

from belfry.core.admission import Load
from belfry.core.resources import Key

Pool = tuple[str, ...]


@dataclass(slots=True)
class _Account:
    runs: dict[Key, int] = field(default_factory=dict)
    total: int = 0
    reservations: dict[Key, float] = field(default_factory=dict)
    reserved: float = 0
    line: dict[Key, None] = field(default_factory=dict)


class Ledger:
    def __init__(self) -> None:
        self._accounts: dict[Pool, _Account] = {}
        self._pools: dict[Key, Pool] = {}

    def load(self, pool: Pool | None, trigger: Key) -> Load:
        account = self._accounts.get(pool) if pool else None
        if account is None:
            return Load()
        other = next((key[1] for key in account.runs if key != trigger), None)
        running, reserved = (
            account.total - account.runs.get(trigger, 0),
            account.reserved - account.reservations.get(trigger, 0),
        )
        return Load(running, next(iter(account.line), trigger) != trigger, other, round(reserved, 6))

    def enter(self, pool: Pool | None, trigger: Key, runs: int, reserved: float = 0, *, waits: bool) -> list[Key]:
        """Returns the triggers whose turn it may be now."""
        woken = self.close(trigger) if self._pools.get(trigger, pool) != pool else []
        if pool is None or not (runs or waits or trigger in self._pools):
            return woken
        account = self._accounts.setdefault(pool, _Account())
        freed = account.runs.get(trigger, 0) - runs
        left_line = trigger in account.line and not waits
        account.total -= freed
        account.reserved += reserved - account.reservations.pop(trigger, 0)
        if runs:
            account.runs[trigger], account.reservations[trigger] = runs, reserved
        else:
            account.runs.pop(trigger, None)
        if waits:
            account.line.setdefault(trigger)
        else:
            account.line.pop(trigger, None)
        self._pools[trigger] = pool
        if not (runs or waits):
            del self._pools[trigger]
        if not (account.runs or account.line):
            del self._accounts[pool]
        if account.line and (freed > 0 or left_line):
            woken.append(next(iter(account.line)))
        return woken

    def close(self, trigger: Key) -> list[Key]:
        pool = self._pools.get(trigger)
        return self.enter(pool, trigger, 0, waits=False) if pool else []
