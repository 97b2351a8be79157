"""kubectl and helm, called as a user would call them."""

import json
import subprocess
import uuid
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
CHART = ROOT / "charts/belfry"
CRDS = ["triggers.belfry.dev", "projects.belfry.dev"]
HOME = "belfry"
OPERATOR = f"system:serviceaccount:{HOME}:belfry"


def attempt(*command: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=180, check=False)


def run(*command: str | Path, stdin: str = "") -> str:
    result = attempt(*command, stdin=stdin)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


def kubectl(*arguments: str | Path, stdin: str = "") -> str:
    return run("kubectl", *arguments, stdin=stdin)


def get(*arguments: str) -> Any:
    return json.loads(kubectl("get", *arguments, "-o", "json"))


def install(*arguments: str, chart: Path = CHART) -> None:
    run("helm", "upgrade", "--install", "belfry", chart, "--namespace", HOME, "--reset-values", *arguments)
    kubectl("rollout", "status", "deployment/belfry", "--namespace", HOME, "--timeout=90s")


def restricted_namespace(name: str = "") -> str:
    name = name or f"install-{uuid.uuid4().hex[:8]}"
    metadata = {"name": name, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    kubectl("apply", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
    return name


def can(user: str, verb: str, resource: str, namespace: str) -> bool:
    result = attempt("kubectl", "auth", "can-i", verb, resource, "--as", user, "--namespace", namespace)
    assert result.stdout.startswith(("yes", "no")), result.stderr
    return result.stdout.startswith("yes")


def refusals_in_the_operators_log() -> list[str]:
    """A namespace that an earlier test is deleting refuses everyone, which says nothing of the operator's rights."""
    lines = kubectl("logs", "deployment/belfry", "--namespace", HOME).splitlines()
    return [line for line in lines if "forbidden" in line.lower() and "because it is being terminated" not in line]
