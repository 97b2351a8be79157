"""The keys at the top of a YAML file. A slip there must not pass for a file that has lost its entries."""

from collections.abc import Collection, Iterator
from itertools import islice

from belfry.formats.drafts import Gap, Note
from belfry.formats.shapes import closest, wrong_type
from belfry.formats.trees import Place

_MOST_KEYS_NAMED = 50


def top_level_findings(root: Place, used: Collection[str], ignored: Collection[str] = ()) -> Iterator[Gap | Note]:
    if not isinstance(root.value, dict):
        yield Gap(root.finding(wrong_type(root.value, f'a map with a key such as "{next(iter(used))}"')))
        return
    yield from map(Gap, islice(root.repeated_keys(nested=False), _MOST_KEYS_NAMED))
    # By custom, x- keys only hold anchors.
    unknown = (key for key in root.value if key not in used and key not in ignored and not key.startswith("x-"))
    for key in islice(unknown, _MOST_KEYS_NAMED):
        if close := closest(key, used, cutoff=0.8):
            yield Gap(root.at(key).finding(f'unknown key; did you mean "{close}"?'))
        else:
            yield Note(root.at(key).finding("unknown key, which has no effect"))
