"""From the body of Paddock's PUT to a spec. Paddock drops what it does not know, and so do we where that is safe."""

from collections.abc import Collection
from difflib import get_close_matches

from belfry.model.base import Json, Spec
from belfry.model.trigger import Run, TriggerSpec, When
from belfry.service.trigger_specs import InvalidSpec

FIELDS_OF_TYPE = {"cron": "schedule", "interval": "schedule", "on": "event", "path": "webhook"}
TRIMMED = ("cron", "interval", "path", "promptFile", "model")


def spec_from(body: object) -> Json:
    if not isinstance(body, dict):
        raise InvalidSpec("spec: send a JSON object with trigger and run, as application/json")
    spec = _known(body, TriggerSpec, "spec")
    when, run = spec.get("trigger"), spec.get("run")
    if isinstance(when, dict) and isinstance(run, dict):
        kind = when.get("type")
        own = {field: value for field, value in when.items() if FIELDS_OF_TYPE.get(field, kind) == kind}
        spec["trigger"] = _trimmed(_known(own, When, "spec.trigger"))
        spec["run"] = _trimmed(_known(run, Run, "spec.run"))
        if kind == "schedule" and not run.get("tools") and (unknown := sorted(run.keys() - spec["run"].keys())):
            raise InvalidSpec(
                f"spec.run.{unknown[0]}: unknown field, and with no tools a schedule gets all of the keeper's; "
                "drop the field or list the tools"
            )
        if isinstance(tools := run.get("tools"), list):
            spec["run"]["tools"] = [tool.strip() if isinstance(tool, str) else tool for tool in tools]
        if run.get("model") == "":
            del spec["run"]["model"]
    return spec


def _known(written: Json, model: type[Spec], path: str) -> Json:
    fields = [field.alias or name for name, field in model.model_fields.items()]
    for key in written:
        if key not in fields and (meant := _meant(key, fields)):
            raise InvalidSpec(f"{path}.{key}: unknown field; did you mean {meant}?")
    return {key: value for key, value in written.items() if key in fields}


def _meant(key: str, fields: Collection[str]) -> str | None:
    if "tool" in key.lower():
        return "run.tools"
    by_letters = {field.lower(): field for field in fields}
    close = get_close_matches(key[:64].lower().replace("_", ""), by_letters, n=1, cutoff=0.8)
    return by_letters[close[0]] if close else None


def _trimmed(fields: Json) -> Json:
    return {key: value.strip() if key in TRIMMED and isinstance(value, str) else value for key, value in fields.items()}
