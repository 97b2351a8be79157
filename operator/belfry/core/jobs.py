"""The Job of a run: its name, which is the lock against firing twice, and its manifest."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from belfry.model import names
from belfry.model.base import Json
from belfry.model.project import ProjectSpec
from belfry.model.run import Turn
from belfry.model.trigger import Run

# The runner enforces the timeout. The Job's deadline also has to cover scheduling and pulling the image.
DEADLINE_MARGIN_SECONDS = 600
AGENT_USER = 65532


@dataclass(frozen=True, slots=True)
class Install:
    """What the installation decides about every run's pod."""

    agent_image: str
    pull_policy: str = "IfNotPresent"
    pull_secrets: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Owner:
    namespace: str
    name: str
    uid: str

    def reference(self) -> Json:
        return {"apiVersion": names.API_VERSION, "kind": "Trigger", "name": self.name, "uid": self.uid}


def digest(text: str, length: int) -> str:
    return sha256(text.encode()).hexdigest()[:length]


def instant(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def job_stem(owner: Owner) -> str:
    """What the names of a trigger's Jobs start with. A Job's name has room for 63 characters."""
    return f"{owner.name[:40].replace('.', '-').rstrip('-')}-{digest(owner.uid, 8)}"


def slot_job_name(owner: Owner, slot: datetime) -> str:
    """The name that a CronJob called `job_stem` gives this slot's Job, so that both backends take the same lock."""
    minutes, seconds = divmod(int(slot.timestamp()), 60)
    return f"{job_stem(owner)}-{minutes}" + (f"-{seconds:02}" if seconds else "")


def keyed_job_name(owner: Owner, key: str) -> str:
    """For a fire that is not a slot."""
    return f"{job_stem(owner)}-r{digest(key, 12)}"


def trigger_label(name: str) -> str:
    """A label holds 63 characters, and a name may have 253."""
    return name if len(name) <= 63 else f"{name[:54]}-{digest(name, 8)}"


def owned_labels(owner: Owner) -> dict[str, str]:
    return {names.TRIGGER_LABEL: trigger_label(owner.name), names.TRIGGER_UID_LABEL: owner.uid}


def job_template(owner: Owner, project: ProjectSpec, run: Run, turn: Turn, install: Install) -> Json:
    labels = owned_labels(owner)
    return {
        "metadata": {"labels": labels, "annotations": {}},
        "spec": {
            # A turn has side effects, so Kubernetes must never run it again.
            "backoffLimit": 0,
            "podReplacementPolicy": "Failed",
            "activeDeadlineSeconds": turn.timeout_seconds + DEADLINE_MARGIN_SECONDS,
            "template": {
                "metadata": {"labels": labels, "annotations": {names.TURN: turn.model_dump_json(exclude_none=True)}},
                "spec": _pod(project, run, install),
            },
        },
    }


def job_manifest(template: Json, owner: Owner, name: str, annotations: dict[str, str]) -> Json:
    metadata = template["metadata"] | {
        "name": name,
        "namespace": owner.namespace,
        "annotations": template["metadata"]["annotations"] | annotations,
        "ownerReferences": [owner.reference() | {"controller": True}],
    }
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": template["spec"]}


def _pod(project: ProjectSpec, run: Run, install: Install) -> Json:
    turn_dir, _, turn_file = names.TURN_FILE.rpartition("/")
    secret = project.credentials.secret_name
    agent: Json = {
        "name": names.AGENT_CONTAINER,
        "image": install.agent_image,
        "imagePullPolicy": install.pull_policy,
        "command": ["python", "-P", "-m", "belfry.runner.agent"],
        "workingDir": names.WORKSPACE_DIR,
        "env": [
            {"name": "HOME", "value": names.HOME_DIR},
            {"name": names.MODEL_KEY, "valueFrom": {"secretKeyRef": {"name": secret, "key": names.MODEL_KEY}}},
            {
                "name": names.MODEL_URL,
                "valueFrom": {"secretKeyRef": {"name": secret, "key": names.MODEL_URL, "optional": True}},
            },
        ],
        "volumeMounts": [
            {"name": "turn", "mountPath": turn_dir, "readOnly": True},
            {"name": "workspace", "mountPath": names.WORKSPACE_DIR},
            {"name": "scratch", "mountPath": names.HOME_DIR, "subPath": "home"},
            {"name": "scratch", "mountPath": "/tmp", "subPath": "tmp"},
        ],
        "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "2Gi"}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    turn = {"path": turn_file, "fieldRef": {"fieldPath": f"metadata.annotations['{names.TURN}']"}}
    prompts: list[Json] = []
    if run.prompts_from:
        # Optional, so that a missing file is a run that fails with that cause and not a pod that never starts.
        items = [{"key": run.prompt_file, "path": run.prompt_file}]
        prompts = [{"name": "prompts", "configMap": {"name": run.prompts_from, "items": items, "optional": True}}]
        agent["volumeMounts"].append({"name": "prompts", "mountPath": names.PROMPTS_DIR, "readOnly": True})
    return {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "imagePullSecrets": [{"name": name} for name in install.pull_secrets],
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": AGENT_USER,
            "runAsGroup": AGENT_USER,
            "fsGroup": AGENT_USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [agent],
        "volumes": [
            {"name": "turn", "downwardAPI": {"items": [turn]}},
            {"name": "workspace", "emptyDir": {}},
            {"name": "scratch", "emptyDir": {}},
            *prompts,
        ],
    }
