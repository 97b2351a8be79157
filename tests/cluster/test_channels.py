"""Channels, with real watchers on real volumes."""

import json
import os
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from belfry.model.channels import INBOX_LABEL, MESSAGES_ROUTE, WATCHER_AUDIENCE
from belfry.model.history import CLAIM_ROUTE, TOKEN_AUDIENCE
from support.kube import eventually, fetch, kubectl, manifest, project, secret, trigger
from support.model import user_texts

INBOXES = {"orders": {"persistentVolumeClaim": "orders", "dir": "/var/spool/orders"}}


def channel(name="probe", inbox="orders", **spec):
    return trigger(name, type="channel", inbox=inbox, spec={"concurrency": {"policy": "allow"}} | spec)


@pytest.fixture
def folder(namespace):
    """Where this machine sees the claim "orders"."""
    (folder := Path(os.environ["CLUSTER_DIR"], "volumes", f"{namespace.name}-inbox")).mkdir(parents=True)
    folder.chmod(0o777)
    size, shared = {"storage": "1Gi"}, {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
    namespace.apply(
        manifest("PersistentVolume", folder.name, spec=shared | {"capacity": size, "hostPath": {"path": str(folder)}}),
        manifest(
            "PersistentVolumeClaim",
            "orders",
            spec=shared | {"resources": {"requests": size}, "volumeName": folder.name},
        ),
    )
    yield folder
    kubectl("delete", "persistentvolume", folder.name, "--wait=false")


@pytest.fixture
def tight(namespace):
    """Has room for watchers, and none for the pod of a run."""
    quota = manifest("ResourceQuota", "watchers", spec={"hard": {"limits.memory": "2Gi"}})
    namespace.apply(secret(ANTHROPIC_API_KEY="dummy"), quota)
    return namespace


def drop(folder, name, message):
    (folder / name).write_text(json.dumps({"message": message}))


def processed(folder):
    return len(list(folder.glob(".processed/*")))


def deployments(namespace):
    return fetch(f"apis/apps/v1/namespaces/{namespace.name}/deployments")["items"]


def test_200_files_have_one_job_each_though_watcher_and_operator_are_killed(tight, operator, folder):
    limits = {"maxConcurrentRuns": 1000, "maxQueuedRuns": 20, "dailyBudgetUsd": 100_000}
    (folder / "half.json").write_text('{"message": "the slow')
    drop(folder, "bad.json", 7)
    for number in range(199):
        drop(folder, f"{number}.json", "the same text")
    # With room for only half the runs the queue fills, so the kills are sure to come midway.
    tight.apply(project(inboxes=INBOXES, limits=limits | {"maxConcurrentRuns": 80}), channel())
    eventually(lambda: processed(folder) >= 90, 120)
    tight.kubectl("delete", "pods", "-l", INBOX_LABEL, "--force", "--grace-period=0")
    assert processed(folder) <= 100
    tight.apply(project(inboxes=INBOXES, limits=limits))
    eventually(lambda: processed(folder) > 110, 120)
    operator.kill()
    operator.start()
    with (folder / "half.json").open("a") as half:
        half.write(' one"}')

    eventually(lambda: processed(folder) == 200 and len(tight.jobs()) >= 200, 120)
    eventually(lambda: len(tight.status()["active"]) == 200 and "waiting" not in tight.status())
    assert len(tight.jobs()) == 200
    assert "not a string" in (folder / ".failed/bad.json.reason.txt").read_text()
    assert list(folder.glob("*.json")) == []


def test_a_file_reaches_the_model_once_for_each_channel(live, operator, model, folder):
    message = f"Process order 1234 of {live.name}."
    plain = channel("plain")
    plain["spec"]["run"] = {}
    live.apply(project(inboxes=INBOXES), plain, channel("prompted"))
    live.armed("plain"), live.armed("prompted")
    drop(folder, "order.json", message)
    assert [live.last_run(name)["outcome"] for name in ("plain", "prompted")] == ["Succeeded"] * 2
    as_prompt, as_data = sorted((user_texts(request)[-1] for request in model.requests(live.name)), key=len)
    assert as_prompt == message
    assert as_data.startswith("Say hello.")
    assert message in as_data
    (job,) = live.jobs("plain")
    assert not any("persistentVolumeClaim" in volume for volume in job["spec"]["template"]["spec"]["volumes"])


def test_a_watcher_is_repaired_left_in_peace_and_removed(tight, operator):
    tight.apply(project(inboxes=INBOXES, pod={"nodeSelector": {"kubernetes.io/os": "linux"}}), channel())
    eventually(lambda: '"orders" not found' in tight.condition("Ready")["message"])
    assert tight.condition("Ready")["reason"] == "WatcherDown"
    (first,) = deployments(tight)
    name, pod = first["metadata"]["name"], first["spec"]["template"]["spec"]
    assert (pod["automountServiceAccountToken"], pod["nodeSelector"]) == (False, {"kubernetes.io/os": "linux"})
    assert [owner["kind"] for owner in first["metadata"]["ownerReferences"]] == ["Project"]
    assert first["metadata"]["generation"] == 1

    tight.kubectl("scale", "deployment", name, "--replicas=0")
    eventually(lambda: deployments(tight)[0]["spec"]["replicas"] == 1)
    operator.kill()
    operator.start()
    tight.apply(channel("second"))
    eventually(lambda: tight.condition("Ready", "second")["reason"] == "WatcherDown")
    assert [each["metadata"]["generation"] for each in deployments(tight)] == [3]

    tight.kubectl("delete", "deployment", name)
    eventually(lambda: deployments(tight)[0]["metadata"]["uid"] != first["metadata"]["uid"])
    tight.patch("probe", enabled=False)
    tight.annotate("second", paused="true")
    eventually(lambda: deployments(tight) == [])


def test_without_a_url_the_channel_says_so(tight, stopped_operator):
    del stopped_operator.environment["BELFRY_URL"]
    stopped_operator.start()
    tight.apply(project(inboxes=INBOXES), channel())
    eventually(lambda: "BELFRY_URL" in tight.condition("Ready")["message"])
    assert deployments(tight) == []


def test_a_token_reaches_only_what_its_pod_is_for(namespace, operator):
    inboxes = INBOXES | {"other": {"persistentVolumeClaim": "other", "dir": "/other"}}
    # No pod is ever scheduled, and a token can be bound to one all the same.
    nowhere = project(inboxes=inboxes, pod={"nodeSelector": {"nowhere": "true"}})
    namespace.apply(secret(ANTHROPIC_API_KEY="dummy"), nowhere, channel(), channel("other", "other"))

    def pod(prefix):
        return eventually(lambda: [n for p in namespace.all("pods") if (n := p["metadata"]["name"]).startswith(prefix)])

    def post(route, prefix, audience):
        bound = ("--bound-object-kind=Pod", f"--bound-object-name={pod(prefix)[0]}")
        token = namespace.kubectl("create", "token", "default", f"--audience={audience}", *bound).strip()
        body = json.dumps({"id": "1", "message": "hello"}).encode()
        request = urllib.request.Request(operator.url + route, body, {"Authorization": f"Bearer {token}"})
        try:
            return urllib.request.urlopen(request, timeout=30).status
        except urllib.error.HTTPError as error:
            return error.code

    watcher, run = "inbox-default-orders", "probe"
    assert [post(MESSAGES_ROUTE, watcher, WATCHER_AUDIENCE) for _ in range(2)] == [202, 202]
    for audience in (TOKEN_AUDIENCE, WATCHER_AUDIENCE):
        assert post(MESSAGES_ROUTE, run, audience) == 401
        assert post(CLAIM_ROUTE, watcher, audience) == 401
    assert (len(namespace.jobs()), namespace.jobs("other")) == (1, [])
