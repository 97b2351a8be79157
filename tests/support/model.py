"""The scripted model as a pod in the test cluster."""

import subprocess

from support.kube import ROOT, fetch

NAMESPACE = "test-model"
DUMMY_KEY = "sk-dummy-0123456789abcdef"


class ScriptedModel:
    url = f"http://scripted-model.{NAMESPACE}:8080"

    def __init__(self):
        subprocess.run([ROOT / "hack/scripted-model", NAMESPACE], check=True)

    def requests(self, containing):
        return fetch(
            f"api/v1/namespaces/{NAMESPACE}/services/scripted-model:8080/proxy/requests?containing={containing}"
        )


def offered(request):
    return sorted(tool["name"] for tool in request["body"].get("tools", []))


def user_texts(request):
    contents = [message["content"] for message in request["body"]["messages"] if message["role"] == "user"]
    blocks = [block for c in contents for block in ([{"text": c}] if isinstance(c, str) else c)]
    return [block["text"] for block in blocks if "text" in block]
