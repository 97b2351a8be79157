"""A spec as a manifest to paste. Each text is quoted or a block, so no reader of YAML takes it for something else."""

import yaml

from belfry.model import names
from belfry.model.base import Json

ORDER = ("project", "enabled", "trigger", "run", "concurrency")


def manifest_yaml(namespace: str, name: str, spec: Json) -> str:
    body = {"metadata": {"name": name, "namespace": namespace}, "spec": {k: spec[k] for k in ORDER if k in spec}}
    tree = yaml.representer.SafeRepresenter(sort_keys=False).represent_data(body)
    _quote_values(tree)
    return f"apiVersion: {names.API_VERSION}\nkind: Trigger\n" + yaml.serialize(tree, allow_unicode=True, width=1 << 30)


def _quote_values(node: yaml.Node) -> None:
    if isinstance(node, yaml.MappingNode):
        for _, value in node.value:
            _quote_values(value)
    elif isinstance(node, yaml.SequenceNode):
        node.flow_style = True
        for item in node.value:
            _quote_values(item)
    elif isinstance(node, yaml.ScalarNode) and node.tag.endswith(":str"):
        lines = node.value.split("\n")
        node.style = "|" if len(lines) > 1 and all(map(str.isprintable, lines)) else '"'
