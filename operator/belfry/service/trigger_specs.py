"""From what a caller wrote to the Trigger that would come of it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from belfry.controller.world import World
from belfry.core.checks import check, spec_problems
from belfry.core.problems import NotReady, Stalled, listed
from belfry.core.resources import Trigger, parse_spec
from belfry.model import names
from belfry.model.base import Json
from belfry.model.status import TriggerStatus
from belfry.model.trigger import TriggerSpec
from belfry.service.errors import Invalid

PADDOCK_NAME = re.compile(r"[A-Za-z0-9._-]{1,64}")


class InvalidSpec(Invalid):
    """Its message names each field and the mend."""


def stored_spec(spec: TriggerSpec | Mapping[str, object], project: str) -> Json:
    """Only what was written, with `event` for `on`, which a YAML 1.1 tool would turn into true."""
    written = spec.model_dump(mode="json", exclude_unset=True) if isinstance(spec, TriggerSpec) else dict(spec)
    if written.setdefault("project", project) != project:
        raise InvalidSpec(f'spec.project: this is the project "{project}"; drop the field, or write to the other one')
    try:
        json.dumps(written, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, TypeError, RecursionError):
        raise InvalidSpec("spec: is not JSON in valid Unicode") from None
    parsed = parse_spec(TriggerSpec, written)
    if isinstance(parsed, list):
        raise InvalidSpec(listed(parsed))
    if problems := spec_problems(parsed):
        raise InvalidSpec(listed(problems))
    stored = parsed.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    when = {field: value for field, value in stored["trigger"].items() if field not in ("on", "true")}
    return stored | {"trigger": when | ({"event": event} if (event := parsed.trigger.event_name) else {})}


def new_object(namespace: str, name: str, spec: Json, annotations: Json) -> Json:
    metadata = {"namespace": namespace, "name": name, "annotations": annotations}
    return {"apiVersion": names.API_VERSION, "kind": "Trigger", "metadata": metadata, "spec": spec}


def foreseen(body: Json, world: World, *, strict: bool = True) -> Trigger:
    """With the grant that it would have. A fault of its Project is no reason to refuse it: that heals by itself."""
    now = datetime.now(UTC)
    unborn = {"uid": "", "generation": 1, "creationTimestamp": now.isoformat()}
    trigger = Trigger.read({"metadata": unborn | body["metadata"], "spec": body["spec"]})
    with suppress(NotReady):
        try:
            grant = check(trigger.spec, world.project_of(trigger), now).grant
        except Stalled as stalled:
            if strict:
                raise InvalidSpec(str(stalled)) from None
            raise
        return replace(trigger, status=TriggerStatus(tools=list(grant.tools)))
    return trigger
