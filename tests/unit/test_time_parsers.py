"""Whatever a spec holds, reading it gives a value or a ValueError that fits on one line of a status."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from belfry.core.cron import parse_cron
from belfry.core.durations import parse_duration
from belfry.core.zones import zone_named

cron_pieces = st.sampled_from([*"*?/-,#LW0157", "31", "60", "mon", "feb", "\N{SUPERSCRIPT TWO}"])
cron_field = st.just("*") | st.lists(cron_pieces, min_size=1, max_size=4).map("".join)
near_misses = st.lists(cron_field, min_size=5, max_size=5).map(" ".join) | st.text("0159.dhmsw -", max_size=12)


@pytest.mark.parametrize("parse", [parse_cron, parse_duration, zone_named])
@given(text=st.text() | near_misses)
@example(text="9" * 5_000 + "s")
@example(text="9" * 5_000 + " * * * *")
@example(text="@daily\nand\x00\ud800")
def test_a_refusal_is_one_short_line(parse, text):
    try:
        parse(text)
    except ValueError as refusal:
        message = str(refusal)
    else:
        return
    assert message.startswith(('"', "unknown time zone"))
    assert message.isprintable()
    assert len(message) < 2_000
