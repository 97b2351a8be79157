import subprocess
import sys
from pathlib import Path

from support.api import EDITOR, Api, token_of
from support.kube import trigger

# Real names, or nearly every call would end at a 404.
CONFIG = """
[parameters]
"path.slug" = "default"
"query.namespace" = "{namespace}"
"query.wait" = 0

[[operations]]
include-path-regex = "/triggers/[{{]name[}}]/"
parameters = {{ "path.name" = "probe" }}

[[operations]]
include-path-regex = "/runs/[{{]run[}}]/"
parameters = {{ "path.run" = "{run}" }}
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_generated_requests_get_no_server_error_and_answers_fit_the_schema(ns, operator, tmp_path):
    # Marked as Helm's, so that no generated PUT can make it skip a fire: that is a 502 by Paddock's contract.
    from_helm = {"annotations": {"meta.helm.sh/release-name": "bots"}}
    ns.apply(trigger(spec={"concurrency": {"policy": "queue"}}, metadata=from_helm))
    ns.armed()
    token = token_of(ns, "editor", EDITOR)
    run = Api(operator, token).post("/triggers/probe/run").json()["runId"]
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(namespace=ns.name, run=run))
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{operator.url}/openapi.json"]
    command += ["--url", operator.url, "--max-redirects", "0", "--header", f"Authorization: Bearer {token}"]
    command += ["--checks", CHECKS, "--phases", "coverage,fuzzing", "--max-examples", "20", "--seed", "1"]
    command += ["--no-shrink", "--suppress-health-check", "too_slow"]
    done = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)
    print(done.stdout)
    assert done.returncode == 0, done.stderr
