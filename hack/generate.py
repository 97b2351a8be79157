"""Writes the files that are derived from the types: `make generate`."""

from pathlib import Path

import yaml

from belfry.model.crds import project_crd, trigger_crd

ROOT = Path(__file__).resolve().parent.parent


class PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def generated():
    """Each file's path and its right content."""
    for name, crd in (("triggers", trigger_crd()), ("projects", project_crd())):
        text = "# Generated from operator/belfry/model by `make generate`.\n"
        text += yaml.dump(crd, Dumper=PlainDumper, sort_keys=False, width=120)
        # Helm reads no file outside the chart.
        for folder in ("crds", "charts/belfry/crds-source"):
            yield ROOT / folder / f"{name}.yaml", text


if __name__ == "__main__":
    for path, text in generated():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
