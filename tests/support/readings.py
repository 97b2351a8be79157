"""Short ways to read files and to look at the result."""

import json

from belfry.formats.files import read_files
from belfry.formats.manifests import trigger_manifest


def read(files, slug="harbour", inboxes=None):
    return read_files(files, slug=slug, config_map="files", inboxes=inboxes or {})


def paddock(**top_level):
    return read({"project.yaml": json.dumps(top_level, indent=1)})


def specs(reading):
    return {entry.name: entry.spec and trigger_manifest(entry, "harbour")["spec"] for entry in reading.entries}


def only_fault(reading):
    (fault,) = reading.faults
    return str(fault)
