"""The REST API, called as a ServiceAccount with just the rights that a test gives it."""

import httpx2

from support.kube import manifest

RBAC = "rbac.authorization.k8s.io"
LISTER = [{"apiGroups": ["belfry.dev"], "resources": ["triggers"], "verbs": ["get", "list"]}]
VIEWER = [*LISTER, {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"]}]
EDITOR = [*VIEWER, LISTER[0] | {"verbs": ["create", "update", "patch", "delete"]}]


def grant(namespace, name, rules, home=None):
    subject = {"kind": "ServiceAccount", "name": name, "namespace": (home or namespace).name}
    role = {"apiGroup": RBAC, "kind": "Role", "name": name}
    namespace.apply(
        manifest("Role", name, apiVersion=f"{RBAC}/v1", rules=rules),
        manifest("RoleBinding", name, apiVersion=f"{RBAC}/v1", subjects=[subject], roleRef=role),
    )


def token_of(namespace, name, rules, *options):
    namespace.apply(manifest("ServiceAccount", name))
    grant(namespace, name, rules)
    return namespace.kubectl("create", "token", name, *options).strip()


class Api:
    def __init__(self, operator, token, project="default"):
        self._url = f"{operator.url}/api/projects/{project}"
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def request(self, method, path, headers=None, **options):
        headers = self._headers | (headers or {})
        return httpx2.request(method, self._url + path, headers=headers, trust_env=False, timeout=30, **options)

    def get(self, path, **query):
        return self.request("GET", path, params=query)

    def post(self, path, body=None, **options):
        return self.request("POST", path, json=body, **options)


def refusal(response):
    return response.status_code, response.json()["code"]
