import subprocess
import sys

import pytest

from belfry.api.paddock_bodies import spec_from
from belfry.core.managers import manager_of
from belfry.service.trigger_specs import InvalidSpec, stored_spec

WHEN, RUN = {"type": "schedule", "interval": "1h"}, {"prompt": " Hello. "}


def stored(**body):
    return stored_spec(spec_from({"trigger": WHEN, "run": RUN} | body), "default")


def test_what_paddock_would_drop_or_trim_is_dropped_or_trimmed():
    when = {"type": "event", "on": "onArchive", "cron": "0 9 * * *", "note": 1}
    run = RUN | {"tools": [" Read "], "model": "", "colour": "red"}
    assert stored(trigger=when, run=run, name="a", agentName="b", managedBy="c", paused=True) == {
        "project": "default",
        "trigger": {"type": "event", "event": "onArchive"},
        "run": RUN | {"tools": ["Read"]},
    }


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({"run": RUN | {"tool": ["Read"]}}, "spec.run.tool: unknown field; did you mean run.tools"),
        ({"run": RUN | {"allowed_tools": ["Read"]}}, "did you mean run.tools"),
        ({"tools": ["Read"]}, "spec.tools: unknown field; did you mean run.tools"),
        ({"run": RUN | {"grant": ["Read"]}}, "spec.run.grant: .* gets all of the keeper's"),
        ({"run": RUN | {"tools": ["Read"], "permission_mode": "plan"}}, "did you mean permissionMode"),
        ({"enable": True}, "did you mean enabled"),
        ({"run": RUN | {"tools": ["bash"]}}, r'spec.run.tools\[0\]: unknown tool "bash"; did you mean "Bash"'),
        ({"run": RUN | {"maxTurns": "30"}}, "spec.run.maxTurns"),
        ({"run": {"prompt": "\ud800"}}, "valid Unicode"),
        ({"trigger": {"type": "schedule", "cron": "0 0 31 4 *"}}, "spec.trigger.cron: .* never occurs"),
        ({"trigger": []}, "spec.trigger"),
        ({"project": "other"}, "spec.project"),
    ],
)
def test_a_mistake_is_named_with_its_mend(body, complaint):
    with pytest.raises(InvalidSpec, match=complaint):
        stored(**body)


@pytest.mark.parametrize(
    ("labels", "annotations", "manager"),
    [
        ({"kustomize.toolkit.fluxcd.io/name": "apps"}, {}, 'the Flux Kustomization "apps"'),
        ({"kustomize.toolkit.fluxcd.io/name": "apps"}, {"kustomize.toolkit.fluxcd.io/reconcile": "disabled"}, None),
        ({"helm.toolkit.fluxcd.io/name": "bots"}, {"meta.helm.sh/release-name": "x"}, 'the Flux HelmRelease "bots"'),
        ({}, {"argocd.argoproj.io/tracking-id": "shop:belfry.dev/Trigger:team/a"}, 'the Argo CD application "shop"'),
        ({"argocd.argoproj.io/instance": "shop"}, {}, 'the Argo CD application "shop"'),
        ({}, {"meta.helm.sh/release-name": "bots"}, 'the Helm release "bots"'),
        ({"app.kubernetes.io/instance": "anything"}, {}, None),
    ],
)
def test_the_tool_that_owns_a_trigger_is_known_by_its_marks(labels, annotations, manager):
    assert manager_of({"labels": labels, "annotations": annotations}) == manager


def test_the_trigger_service_loads_no_server_and_no_database():
    probe = "import sys, belfry.service.triggers; print(*{'fastapi', 'kopf', 'sqlalchemy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == ""
