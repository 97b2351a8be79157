import pytest

from support.kube import KubectlError, kubectl, trigger

PADDOCK_RECORD = """
apiVersion: belfry.dev/v1alpha1
kind: Trigger
metadata: {name: probe}
spec:
  trigger:
    type: schedule
    cron: "0 9 * * *"
  run:
    prompt: Triage overnight issues.
    session: new
    tools: [Read, Grep]
    model: ""
    permissionMode: acceptEdits
    maxTurns: 30
    maxSpawnDepth: 0
  enabled: true
"""


def test_a_paddock_record_is_a_spec_and_is_not_taken_for_ready_unseen(namespace):
    namespace.kubectl("apply", "-f", "-", given=PADDOCK_RECORD)
    assert namespace.status() == {"observedGeneration": -1}


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (trigger(cron="@daily", interval="1h"), "exactly one of cron"),
        (trigger(type="schedule"), "exactly one of cron"),
        (trigger(interval=30), "spec.trigger.interval"),
        (trigger(run={"maxTurns": 0}), "spec.run.maxTurns"),
        (trigger(run={"permissionMode": "yolo"}), "spec.run.permissionMode"),
        (trigger(run={"tool": ["Read"]}), 'unknown field ".*tool"'),
        (trigger(run={"tools": ["Read"] * 257}), "at most 256"),
    ],
)
def test_apply_refuses_a_bad_spec(namespace, written, message):
    with pytest.raises(KubectlError, match=message):
        namespace.apply(written)


def test_explain_describes_fields():
    assert "IANA time zone" in kubectl("explain", "triggers.spec.trigger.timeZone")
