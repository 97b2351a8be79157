import pytest
from hypothesis import given
from hypothesis import strategies as st

from belfry.model.run import Report
from belfry.runner.reports import termination_message

AWKWARD = st.text(st.sampled_from('a"\\\n\t\0\x1b\x9bé鐘🔔\ud83d\udd14'), max_size=8)
LONG_AND_AWKWARD = st.builds(lambda text, times: text * times, AWKWARD, st.integers(1, 2000))


def delivered(**fields):
    return Report.model_validate_json(termination_message(Report(outcome="Failed", **fields)))


def test_a_short_report_arrives_unchanged():
    fields = {"reason": "Timeout", "summary": "Zwölf 鐘\nand more", "cost_usd": 0.04, "refused_tools": ["Bash"]}
    assert delivered(**fields) == Report(outcome="Failed", **fields)


def test_a_long_summary_keeps_its_start_and_shows_the_cut():
    assert delivered(summary="a" * 5000).summary == "a" * 999 + "…"


@pytest.mark.parametrize("character", ["\0", "\x1b", "\r", "\x9b", "\ud83d"], ids=ascii)
def test_unprintable_characters_are_replaced(character):
    assert delivered(summary=f"a{character}b").summary == "a\ufffdb"


@given(LONG_AND_AWKWARD, st.lists(LONG_AND_AWKWARD, max_size=40))
def test_any_report_fits_a_termination_message(summary, refused):
    message = termination_message(Report(outcome="Failed", reason="ModelError", summary=summary, refused_tools=refused))
    assert len(message) <= 4096
    assert Report.model_validate_json(message).reason == "ModelError"
