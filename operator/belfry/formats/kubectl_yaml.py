"""YAML that every reader takes the same way. PyYAML alone leaves y and 1e3 bare, which kubectl retypes."""

import re

import yaml

from belfry.formats.yaml_scalars import KUBECTL
from belfry.model.base import Json

_WORDS = re.compile(r"[A-Za-z][\w ,./-]*", re.ASCII)
_NO_WRAPPING = 2**31 - 1


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # The emitter falls back to quotes by itself where a style cannot hold the text.
    if _WORDS.fullmatch(text) and KUBECTL.value(text) == text:
        style = None
    else:
        style = "|" if "\n" in text and text.replace("\n", "").isprintable() else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def kubectl_yaml(manifests: list[Json]) -> str:
    return yaml.dump_all(manifests, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_NO_WRAPPING)
