"""Which claims an inbox may use, and what is said of a watcher that does not run."""

import re

import pytest

from belfry.core.pod_states import Trouble
from belfry.core.project_checks import project_problems
from belfry.core.watchers import watcher_name, why_not_running
from belfry.model.project import ProjectSpec

INBOX = {"persistentVolumeClaim": "shared", "dir": "/in"}


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"inboxes": {"b": INBOX}, "workspace": {"persistentVolumeClaim": {"claimName": "shared"}}}, "the workspace"),
        ({"inboxes": {"a": INBOX, "b": INBOX}}, 'the inbox "a"'),
    ],
)
def test_an_inbox_needs_a_claim_of_its_own(spec, cause):
    (problem,) = project_problems(ProjectSpec.model_validate(spec))
    assert problem.path == "spec.inboxes.b.persistentVolumeClaim"
    assert cause in problem.cause


def test_any_inbox_gives_a_name_of_its_own_that_fits_a_label():
    names = {watcher_name("a.b", inbox) for inbox in ("", "In_Box", "in-box", "ü", "x" * 256, "x" * 255)}
    assert len(names) == 6
    assert all(re.fullmatch(r"[a-z][-a-z0-9]{0,61}[a-z0-9]", name) for name in names)


def container(**fields):
    return {"containerStatuses": [{"name": "watcher", **fields}]}


CREATING = container(state={"waiting": {"reason": "ContainerCreating"}}) | {"phase": "Pending"}
CRASHED = {"terminated": {"exitCode": 1, "message": "earlier\nlast words\n"}}


@pytest.mark.parametrize(
    ("status", "warnings", "cause"),
    [
        (CREATING, {}, None),
        (CREATING, {"pod": Trouble("FailedMount", "no server")}, "FailedMount: no server"),
        (container(state={"running": {}}), {"pod": Trouble("FailedMount", "no server")}, None),
        (container(state={"waiting": {"reason": "CrashLoopBackOff"}}, lastState=CRASHED), {}, "last words"),
    ],
)
def test_why_a_watcher_is_not_running(status, warnings, cause):
    assert why_not_running({"metadata": {"name": "pod"}, "status": status}, warnings) == cause
