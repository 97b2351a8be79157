"""The chart lets a user with nothing but a client certificate reach the operator."""

from pathlib import Path

import pytest

from install.commands import kubectl, restricted_namespace
from support.certificates import cluster_user
from support.kube import eventually
from support.terminals import Terminal

pytestmark = pytest.mark.usefixtures("release")


def test_a_namespaces_editor_needs_only_a_kubeconfig(tmp_path: Path) -> None:
    namespace = restricted_namespace()
    kubectl("create", "rolebinding", "edit", "--clusterrole", "edit", "--user", "ada", "--namespace", namespace)
    belfry = Terminal(tmp_path, namespace, cluster_user("CN=ada").kubeconfig_user)

    belfry("add", "digest", "--every", "1h", "--prompt", "Say hello.")

    assert eventually(lambda: belfry.json("runs")) == {"runs": []}
    assert belfry.json("ack", "--all") == {"acknowledged": 0}
    assert "not found" in belfry.error("runs", "--namespace", "default")
    kubectl("delete", "namespace", namespace, "--wait=false")
