"""A secret is recognised in the forms that ordinary tools give it."""

import base64
import json
from urllib.parse import quote, quote_plus

import pytest

from belfry.runner.redaction import REDACTED, Redactor

SECRET = 'tok/en+"é" ?>~' + "0123456789abcdef" * 6


@pytest.mark.parametrize(
    "shown",
    [
        SECRET,
        json.dumps(SECRET),
        json.dumps(json.dumps(SECRET)),
        json.dumps(SECRET, ensure_ascii=False),
        quote(SECRET),
        quote_plus(SECRET),
        base64.encodebytes(f"{SECRET}\n".encode()).decode(),
        base64.urlsafe_b64encode(SECRET.encode()).decode(),
        *(base64.b64encode(f"{user}:{SECRET}@".encode()).decode() for user in ("a", "ab", "abc")),
    ],
)
def test_next_to_nothing_is_left_of_it(shown):
    assert len(Redactor([f"{SECRET}\n"]).text(shown).replace(REDACTED, "")) < 12


def test_each_line_is_a_secret():
    assert Redactor(["first line\r\nsecond line"]).text("2\tsecond line") == f"2\t{REDACTED}"


def test_a_short_value_is_left_alone():
    assert Redactor(["", "admin"]).text("the admin") == "the admin"


def test_keys_and_nested_values_are_redacted():
    assert Redactor([SECRET]).json({SECRET: [1, {"a": f"{SECRET}\ud83d"}]}) == {
        REDACTED: [1, {"a": f"{REDACTED}\ufffd"}]
    }
