"""The `belfry` command as a user runs it, with nothing but a kubeconfig."""

import json
import subprocess
import sys
from pathlib import Path

from belfry.core.pods import Install, pod_basics
from belfry.model import names
from belfry.model.pods import PodSettings
from support.kube import eventually, kubectl, manifest
from support.operators import AGENT_IMAGE, HOST

BELFRY = Path(sys.executable).with_name("belfry")
# The API server proxies only to pods, and a test's operator is none.
RELAY = """
import asyncio, sys

async def pour(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()

async def relay(reader, writer):
    answers, requests = await asyncio.open_connection(*sys.argv[1:])
    await asyncio.gather(pour(reader, requests), pour(answers, writer))

async def main():
    await (await asyncio.start_server(relay, port=8080)).serve_forever()

asyncio.run(main())
"""


class Terminal:
    def __init__(self, folder, namespace, user=None, **environment):
        """As the administrator, unless `user` is another's entry in a kubeconfig."""
        config = json.loads(kubectl("config", "view", "--raw", "--minify", "-o", "json"))
        config["contexts"][0]["context"]["namespace"] = namespace
        config["users"][0]["user"] = user or config["users"][0]["user"]
        folder.mkdir(exist_ok=True)
        (folder / "config").write_text(json.dumps(config))
        self.environment = {"KUBECONFIG": str(folder / "config"), "HOME": str(folder)} | environment

    def start(self, *arguments, **environment):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([BELFRY, *arguments], env=self.environment | environment, text=True, **pipes)

    def attempt(self, *arguments, **environment):
        with self.start(*arguments, **environment) as process:
            try:
                stdout, stderr = process.communicate(timeout=120)
            finally:
                process.kill()
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def __call__(self, *arguments, **environment):
        done = self.attempt(*arguments, **environment)
        assert done.returncode == 0, done
        return done.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "-o", "json"))

    def error(self, *arguments, **environment):
        done = self.attempt(*arguments, **environment)
        assert done.returncode != 0, done
        (line,) = done.stderr.splitlines()
        return line


def behind_a_service(namespace, operator):
    """Puts a Service in front of a test's operator, for all to reach as the chart has it. Returns its name."""
    rules = [{"apiGroups": [""], "resources": ["services/proxy"], "resourceNames": ["front:http"], "verbs": ["*"]}]
    relay = {
        "name": "relay",
        "image": AGENT_IMAGE,
        "command": [names.PYTHON, "-c", RELAY, HOST, str(operator.port)],
        "readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 1},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    pod = pod_basics(PodSettings(), Install(AGENT_IMAGE)) | {"containers": [relay], "terminationGracePeriodSeconds": 0}
    namespace.apply(
        manifest("Service", "front", spec={"selector": {"app": "relay"}, "ports": [{"name": "http", "port": 8080}]}),
        manifest("Role", "proxy", apiVersion="rbac.authorization.k8s.io/v1", rules=rules),
    )
    namespace.kubectl("create", "rolebinding", "proxy", "--role=proxy", "--group=system:authenticated")
    eventually(lambda: namespace.get("serviceaccounts", "default"))
    namespace.apply(manifest("Pod", "relay", metadata={"labels": {"app": "relay"}}, spec=pod))
    eventually(lambda: namespace.get("endpoints", "front")["subsets"][0]["addresses"])
    return f"{namespace.name}/front"
