"""What each project has spent, by day. Status has each trigger's share, and the store that of deleted triggers."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta


@dataclass(slots=True)
class _Day:
    by_trigger: dict[str, float] = field(default_factory=dict)
    total: float = 0


class Spending:
    def __init__(self) -> None:
        self._namespaces: defaultdict[str, dict[tuple[str, date], _Day]] = defaultdict(dict)

    def spent(self, namespace: str, project: str, day: date) -> float:
        """The implicit project, whose name is empty, answers for the whole namespace."""
        days = self._namespaces.get(namespace, {})
        if project:
            return days[project, day].total if (project, day) in days else 0
        return sum(spent.total for (_, each_day), spent in days.items() if each_day == day)

    def spent_by(self, namespace: str, project: str, trigger_uid: str, day: date) -> float:
        spent = self._namespaces.get(namespace, {}).get((project, day))
        return spent.by_trigger.get(trigger_uid, 0) if spent else 0

    def note(self, namespace: str, project: str, trigger_uid: str, day: date, usd: float) -> bool:
        """Each source may lag, and none overstates, so the larger figure holds. Returns whether it was news."""
        days = self._namespaces[namespace]
        if (project, day) not in days:
            for old in [key for key in days if key[1] < day - timedelta(days=2)]:
                del days[old]
        spent = days.setdefault((project, day), _Day())
        more = usd - spent.by_trigger.get(trigger_uid, 0)
        if more > 0:
            spent.by_trigger[trigger_uid] = usd
            spent.total += more
        return more > 0
