"""Pure: from a namespace's ConfigMaps and Triggers, to the changes that make the Triggers mirror the files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from belfry.core.config_maps import ConfigMap, lineage
from belfry.core.resources import Source, Trigger
from belfry.formats.entries import Entry, Finding, Reading
from belfry.model.trigger import TriggerSpec

MAX_FAULT_CHARACTERS = 2000


@dataclass(frozen=True, slots=True)
class Write:
    name: str
    current: Trigger | None
    config_map: ConfigMap
    source: Source
    spec: TriggerSpec | None
    """None leaves the spec as it is."""


@dataclass(slots=True)
class Changes:
    writes: list[Write] = field(default_factory=list)
    deletions: list[Trigger] = field(default_factory=list)
    conflicts: dict[str, list[Finding]] = field(default_factory=dict)
    """By the name of the ConfigMap that has to be told."""


def newest_versions(config_maps: Iterable[ConfigMap]) -> dict[tuple[str, str], ConfigMap]:
    """By lineage, the oldest lineage first. `kubectl apply -k` leaves the earlier versions in place."""
    return {lineage(each.name, each.slug): each for each in sorted(config_maps, key=lambda each: each.age)}


def changes(config_maps: list[ConfigMap], readings: Mapping[str, Reading], triggers: Iterable[Trigger]) -> Changes:
    """`readings` has the newest version of each source, by name."""
    newest = newest_versions(config_maps)
    by_uid = {each.uid: newest[lineage(each.name, each.slug)] for each in config_maps}
    claims: dict[str, list[tuple[ConfigMap, Entry]]] = {}
    for config_map in newest.values():
        for entry in readings[config_map.name].entries:
            claims.setdefault(entry.object_name, []).append((config_map, entry))

    plan = Changes()
    for trigger in triggers:
        name, source = trigger.owner.name, trigger.source
        rivals = claims.pop(name, [])
        if source is None:
            _tell(plan, rivals, "a Trigger that was applied by itself")
            continue
        owner = by_uid.get(source.uid) or newest.get(lineage(source.name, source.slug))
        rivals.sort(key=lambda claim: (claim[0] is not owner, claim[1].spec is None))
        still_claimed = bool(rivals) and rivals[0][0] is owner
        if owner and not still_claimed and source.file in readings[owner.name].unreadable:
            _keep(plan, trigger, owner, source)
            _tell(plan, rivals, f'the ConfigMap "{owner.name}"')
        elif rivals:
            _settle(plan, name, trigger, rivals)
        else:
            plan.deletions.append(trigger)
    for name, rivals in claims.items():
        _settle(plan, name, None, sorted(rivals, key=lambda claim: claim[1].spec is None))
    return plan


def _settle(plan: Changes, name: str, current: Trigger | None, rivals: list[tuple[ConfigMap, Entry]]) -> None:
    (config_map, entry), *losers = rivals
    fault = "; ".join(map(str, entry.faults))[:MAX_FAULT_CHARACTERS] if entry.spec is None else None
    source = Source(config_map.name, config_map.uid, config_map.slug, entry.name, entry.file, fault)
    if current is None and entry.spec is None:
        return
    if current is None or current.source != source or (entry.spec and current.spec != entry.spec):
        plan.writes.append(Write(name, current, config_map, source, entry.spec))
    _tell(plan, losers, f'the ConfigMap "{config_map.name}"')


def _keep(plan: Changes, trigger: Trigger, owner: ConfigMap, source: Source) -> None:
    """Its file does not parse. It stays as it is, but must not go down with the source's old version."""
    if source.uid == owner.uid:
        return
    spec = None
    if isinstance(trigger.spec, TriggerSpec) and trigger.spec.run.prompts_from == source.name:
        spec = trigger.spec.model_copy(update={"run": trigger.spec.run.model_copy(update={"prompts_from": owner.name})})
    plan.writes.append(Write(trigger.owner.name, trigger, owner, replace(source, name=owner.name, uid=owner.uid), spec))


def _tell(plan: Changes, losers: list[tuple[ConfigMap, Entry]], holder: str) -> None:
    for config_map, entry in losers:
        cause = f'the name "{entry.object_name}" is taken by {holder}; rename one of them'
        plan.conflicts.setdefault(config_map.name, []).append(Finding(entry.file, entry.line, entry.name, cause))
