"""The CustomResourceDefinitions, derived from the types so that the two cannot disagree."""

from pydantic import BaseModel

from belfry.model import names
from belfry.model.base import Json
from belfry.model.project import ProjectSpec
from belfry.model.status import TriggerStatus
from belfry.model.trigger import TriggerSpec

_AGE = {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}


def trigger_crd() -> Json:
    # Until the operator has seen a Trigger, kstatus must not take it for ready.
    status = structural_schema(TriggerStatus) | {
        "description": "What the operator has made of the spec, and what happened last.",
        "default": {"observedGeneration": -1},
    }
    root = {
        "description": "Runs an AI-agent turn as a Job, with exactly the tools that it grants.",
        "required": ["spec"],
        "properties": {"spec": structural_schema(TriggerSpec) | {"description": "When and what."}, "status": status},
    }
    columns = [
        {"name": "Schedule", "type": "string", "jsonPath": ".status.schedule"},
        {"name": "Armed", "type": "boolean", "jsonPath": ".status.armed"},
        # A date column shows <invalid> for the future.
        {"name": "Next fire", "type": "string", "jsonPath": ".status.nextFireTime"},
        {"name": "Last outcome", "type": "string", "jsonPath": ".status.lastRun.outcome"},
        {"name": "Reason", "type": "string", "jsonPath": '.status.conditions[?(@.type=="Armed")].reason'},
        {"name": "Tools", "type": "string", "jsonPath": ".status.tools", "priority": 1},
        _AGE,
    ]
    return _crd("Trigger", "btrig", root, {"subresources": {"status": {}}, "additionalPrinterColumns": columns})


def project_crd() -> Json:
    root = {
        "description": "Says where and as whom turns run. Writing one is as strong as creating a pod.",
        "properties": {"spec": structural_schema(ProjectSpec) | {"description": "Credentials, defaults and limits."}},
    }
    return _crd("Project", "bproj", root, {"additionalPrinterColumns": [_AGE]})


def _crd(kind: str, short_name: str, root: Json, extras: Json) -> Json:
    singular = kind.lower()
    standard = {"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"}}
    schema = root | {"type": "object", "properties": standard | root["properties"]}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{singular}s.{names.GROUP}"},
        "spec": {
            "group": names.GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind,
                "singular": singular,
                "plural": f"{singular}s",
                "shortNames": [short_name],
                "categories": ["belfry"],
            },
            "versions": [
                {
                    "name": names.VERSION,
                    "served": True,
                    "storage": True,
                    **extras,
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }


def structural_schema(model: type[BaseModel]) -> Json:
    """The model's JSON Schema in the subset that Kubernetes takes: no references, no unions, no titles."""
    schema = model.model_json_schema()
    return _structural(schema, schema.pop("$defs", {}))


def _structural(node: Json, definitions: Json) -> Json:
    node = dict(node)
    if "anyOf" in node:
        (present,) = (choice for choice in node.pop("anyOf") if choice != {"type": "null"})
        node = present | node
    if "$ref" in node:
        node = definitions[node.pop("$ref").rpartition("/")[2]] | node
    node.pop("title", None)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "exclusiveMinimum" in node:
        node |= {"minimum": node["exclusiveMinimum"], "exclusiveMinimum": True}
    # Defaults are described, not applied, so that a stored spec stays what its author wrote.
    default = node.pop("default", None)
    if isinstance(default, str | int | float) and default != "" and "description" in node:
        node["description"] += f" Default: {str(default).lower() if isinstance(default, bool) else default}."
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]
    elif "additionalProperties" in node:
        node["additionalProperties"] = _structural(node["additionalProperties"], definitions)
    if "description" in node:
        node["description"] = " ".join(node["description"].split())
    if "properties" in node:
        node["properties"] = {name: _structural(field, definitions) for name, field in node["properties"].items()}
    if "items" in node:
        node["items"] = _structural(node["items"], definitions)
    return node
