"""`-o json|yaml|name`."""

import json
from collections.abc import Iterable

from belfry.cli.habits import Format
from belfry.cli.terminal import show
from belfry.formats.kubectl_yaml import kubectl_yaml
from belfry.model.base import Json


def show_document(output: Format, document: Json, names: Iterable[object]) -> None:
    if output is Format.JSON:
        show(json.dumps(document, indent=2))
    elif output is Format.YAML:
        show(kubectl_yaml([document]).removesuffix("\n"))
    elif lines := "\n".join(map(str, names)):
        show(lines)
