"""An entry as the Trigger that it stands for."""

from belfry.formats.entries import Entry
from belfry.model import names
from belfry.model.base import Json


def trigger_manifest(entry: Entry, slug: str) -> Json:
    """The spec has only what was written or follows from the format. Raises ValueError for an invalid entry."""
    if entry.spec is None:
        raise ValueError(f"the entry {entry.name} is invalid, so it has no Trigger")
    return {
        "apiVersion": names.API_VERSION,
        "kind": "Trigger",
        "metadata": {"name": entry.object_name, "annotations": {names.ORIGINAL_NAME: entry.name}},
        "spec": {"project": slug} | entry.spec.model_dump(mode="json", exclude_unset=True),
    }
