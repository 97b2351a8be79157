"""One field of a cron expression, read into a set of numbers and written back."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from belfry.core.quoting import quoted

Values = frozenset[int]

_WORD = "[a-z]+|[0-9]{1,9}"
_ITEM = re.compile(rf"(?:(?P<star>[*?])|(?P<first>{_WORD})(?:-(?P<last>{_WORD}))?)(?:/(?P<step>[0-9]{{1,9}}))?")
_EXTENSIONS = (
    (re.compile(r"l(w|-?[0-9]+)?|[0-9]+l"), "L (last) is not supported; list the days, or use the 1st of the month"),
    (re.compile(r"[0-9]+w"), "W (nearest weekday) is not supported; give a day of the month or of the week"),
    (re.compile(r"\w+#[0-9]+"), "# (nth weekday) is not supported; give a day of the month or of the week"),
    (re.compile(r"[hr](\(.*\))?(/[0-9]+)?"), "H and R (hashed and random) are not supported; choose a number"),
)


@dataclass(frozen=True)
class Reading:
    values: Values
    unrestricted: bool
    """Whether an item is a star without a step above 1, which is how Kubernetes tells that a day field is unused."""
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Field:
    name: str
    low: int
    high: int
    names: tuple[str, ...] = ()
    allows_question_mark: bool = False
    wraps: bool = False
    """Whether the number after `high` is another spelling of `low`, as 7 is of Sunday."""

    @cached_property
    def everything(self) -> Values:
        return self.every(1)

    def every(self, step: int) -> Values:
        """What `*/step` means."""
        return frozenset(range(self.low, self.high + 1, step))

    def read(self, text: str) -> Reading:
        """Raises ValueError, with the mend, for what Debian or Kubernetes would refuse or misread."""
        items = [self._read_item(item) for item in text.split(",")]
        return Reading(
            values=frozenset(value for item in items for value in item.values),
            unrestricted=any(item.unrestricted for item in items),
            warnings=tuple(warning for item in items for warning in item.warnings),
        )

    def write(self, values: Values) -> str:
        return "*" if values == self.everything else write_ranges(values)

    def _read_item(self, item: str) -> Reading:
        self._refuse_extensions(item)
        match = _ITEM.fullmatch(item.lower())
        if not match:
            raise ValueError(f"cannot read the {self.name} {quoted(item)}; write it like 5, 1-5, 1,3,5, */5 or *")
        if match["star"] == "?" and not self.allows_question_mark:
            raise ValueError(f'"?" is only for the two day fields; write "*" as the {self.name}')
        step = int(match["step"] or 1)
        if step == 0:
            raise ValueError(f"the {self.name} {quoted(item)} has a step of zero; the least is 1")
        first, last = self._ends(match)
        if last < first:
            around = [*range(first, self.high + 1), *range(self.low, last + 1)]
            mend = write_ranges(frozenset(around[::step]))
            raise ValueError(f'the {self.name} range {quoted(item)} runs backwards; write it as "{mend}"')
        values = frozenset(self.low if value > self.high else value for value in range(first, last + 1, step))
        warnings: tuple[str, ...] = ()
        if step > len(self.everything):
            warnings = (
                f"the step of {quoted(item)} is wider than the {self.name} field, so it means only {min(values)}; "
                "for a fixed distance between fires, use an interval",
            )
        return Reading(values, unrestricted=bool(match["star"]) and step == 1, warnings=warnings)

    def _refuse_extensions(self, item: str) -> None:
        for extension, mend in _EXTENSIONS:
            if extension.fullmatch(item.lower()):
                raise ValueError(f"in the {self.name} {quoted(item)}, {mend}")

    def _ends(self, item: re.Match[str]) -> tuple[int, int]:
        if item["star"]:
            return self.low, self.high
        first = self._number(item["first"])
        if item["last"]:
            return first, self._number(item["last"])
        if not item["step"]:
            return first, first
        if first > self.high:
            raise ValueError(f'the {self.name} "{item[0]}" has nowhere to step to; start it at {self.low}')
        return first, self.high  # Kubernetes reads 5/15 as 5-59/15

    def _number(self, word: str) -> int:
        highest = self.high + 1 if self.wraps else self.high
        if word.isdigit() and self.low <= int(word) <= highest:
            return int(word)
        if word in self.names:
            return self.low + self.names.index(word)
        if word[:3] in self.names:
            raise ValueError(f'unknown {self.name} {quoted(word)}; did you mean "{word[:3]}"?')
        by_name = f" or {self.names[0]}-{self.names[-1]}" if self.names else ""
        raise ValueError(f"there is no {self.name} {quoted(word)}; use {self.low}-{highest}{by_name}")


def write_ranges(values: Values) -> str:
    """Such as "1-5,7,8". Equal sets give equal text."""
    items: list[str] = []
    # Within a run of consecutive numbers, each is the same distance from its index.
    for _, indexed in groupby(enumerate(sorted(values)), key=lambda pair: pair[1] - pair[0]):
        run = [str(value) for _, value in indexed]
        items += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    return ",".join(items)


MINUTE = Field("minute", 0, 59)
HOUR = Field("hour", 0, 23)
DAY = Field("day of month", 1, 31, allows_question_mark=True)
MONTH = Field("month", 1, 12, ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"))
WEEKDAY = Field(
    "day of week", 0, 6, ("sun", "mon", "tue", "wed", "thu", "fri", "sat"), allows_question_mark=True, wraps=True
)
FIELDS = (MINUTE, HOUR, DAY, MONTH, WEEKDAY)
