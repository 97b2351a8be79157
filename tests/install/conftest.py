"""These tests own the whole cluster, CRDs included. Run them alone: hack/cluster exec .venv/bin/pytest tests/install"""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from install.commands import CRDS, HOME, ROOT, install, kubectl, restricted_namespace, run


def remove_belfry() -> None:
    run("helm", "uninstall", "belfry", "--namespace", HOME, "--ignore-not-found")
    kubectl("delete", "crd", *CRDS, "--ignore-not-found")


@pytest.fixture(scope="session", autouse=True)
def own_cluster() -> None:
    if "CLUSTER_HOST_IP" not in os.environ or Path(os.environ["KUBECONFIG"]).parent != Path(os.environ["CLUSTER_DIR"]):
        pytest.fail("these tests delete CRDs, so they run only under `hack/cluster exec`; try `make test`")


@pytest.fixture(scope="session")
def release() -> Iterator[None]:
    """The chart with its default values. A test that changes the release ends by installing it again."""
    remove_belfry()  # Helm refuses to adopt CRDs that other tests applied
    restricted_namespace(HOME)
    run(ROOT / "hack/scripted-model", HOME)
    install()
    yield
    remove_belfry()
