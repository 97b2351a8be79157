"""Syntax errors that come from pasting, whose cause an editor does not show or a parser does not name."""

import re

from belfry.formats.trees import Unparsable

_NO_BREAK_SPACE = re.compile("^ *+\xa0|[:=] ?\xa0|\xa0=")


def pasting_fault(text: str, failed_at: int) -> Unparsable | None:
    """YAML may stumble only on the line after the cause, so that one is looked at too."""
    lines = text.split("\n")
    for number, line in list(enumerate(lines, 1))[max(failed_at - 2, 0) : failed_at]:
        if line.startswith("```"):
            return Unparsable(number, "has a Markdown code fence; remove it")
        if _NO_BREAK_SPACE.search(line):
            return Unparsable(number, "has a no-break space (U+00A0); replace it with a plain one")
    return None
