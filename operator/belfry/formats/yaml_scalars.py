"""What an unquoted YAML value is. The files' own programs and kubectl disagree on that."""

import re
from collections.abc import Callable
from dataclasses import dataclass

_CONSTANTS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
OLD_BOOLEANS = {
    spelling: meaning
    for words, meaning in ((("y", "yes", "on"), True), (("n", "no", "off"), False))
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_DECIMAL = re.compile(r"[-+]?[0-9]{1,20}")
_PREFIXED = re.compile(r"0o[0-7]{1,24}|0x[0-9a-fA-F]{1,16}")
_OLD_PREFIXED = re.compile(r"[-+]?0(b[01]{1,64}|o[0-7]{1,24}|x[0-9a-f]{1,16})", re.IGNORECASE)
_OLD_OCTAL = re.compile(r"[-+]?0[0-7]{1,24}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")


@dataclass(frozen=True, slots=True)
class Dialect:
    value: Callable[[str], object]
    key: Callable[[str], str]
    refuses_unknown_tags: bool


def _core_value(text: str) -> object:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text[0] not in "+-.0123456789":
        return text
    if _DECIMAL.fullmatch(text):
        return int(text)
    if _PREFIXED.fullmatch(text):
        return int(text, 0)
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    if _FLOAT.fullmatch(text):
        # Both JavaScript and Go make 30 of 30.0.
        return int(number) if (number := float(text)).is_integer() else number
    return text


def _kubectl_value(text: str) -> object:
    if text in OLD_BOOLEANS:
        return OLD_BOOLEANS[text]
    digits = text if text.startswith("_") else text.replace("_", "")
    if _OLD_OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _OLD_PREFIXED.fullmatch(digits):
        return int(digits, 0)
    return _core_value(digits if _FLOAT.fullmatch(digits) else text)


def _kubectl_key(text: str) -> str:
    value = _kubectl_value(text)
    return str(value).lower() if isinstance(value, int) else text


YAML_1_2 = Dialect(_core_value, key=str, refuses_unknown_tags=True)
# YAML 1.1 as Go has it: with yes, on and 010, but 12:30 and timestamps stay text.
KUBECTL = Dialect(_kubectl_value, _kubectl_key, refuses_unknown_tags=False)
