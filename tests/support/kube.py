"""The test cluster, as a user sees it. Writes go through kubectl; polling is plain HTTP, which is far cheaper."""

import base64
import json
import ssl
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GROUPS = {
    "triggers": "apis/belfry.dev/v1alpha1",
    "projects": "apis/belfry.dev/v1alpha1",
    "jobs": "apis/batch/v1",
    "cronjobs": "apis/batch/v1",
}


class KubectlError(Exception):
    pass


def kubectl(*arguments, given=None):
    text = given if given is None or isinstance(given, str) else json.dumps(given)
    done = subprocess.run(["kubectl", *map(str, arguments)], input=text, capture_output=True, text=True)
    if done.returncode:
        raise KubectlError(done.stderr)
    return done.stdout


@cache
def api_server():
    """Its URL, and a TLS context that logs in as the administrator."""
    config = json.loads(kubectl("config", "view", "--raw", "--minify", "-o", "json"))
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
    with tempfile.NamedTemporaryFile() as pem:
        pem.write(b"".join(base64.b64decode(user[f"client-{part}-data"]) for part in ("certificate", "key")))
        pem.flush()
        tls.load_cert_chain(pem.name)
    return cluster["server"], tls


def fetch(path):
    url, tls = api_server()
    try:
        with urllib.request.urlopen(f"{url}/{path}", context=tls, timeout=30) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        if error.code != 404:
            raise
        return None


def eventually(probe, seconds=60):
    """The first true value of `probe`. A field that is not there yet counts as false."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := probe():
                return value
            last = repr(value)
        except (KeyError, IndexError, TypeError, AssertionError) as error:
            last = repr(error)
        assert time.monotonic() < deadline, f"not within {seconds} s; last: {last}"
        time.sleep(0.1)


def moment(text):
    return datetime.fromisoformat(text)


def soon(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def sleep_until(instant, plus=0.0):
    time.sleep(max(0, (instant - datetime.now(UTC)).total_seconds() + plus))


def manifest(kind, name, **fields):
    version = "belfry.dev/v1alpha1" if kind in ("Trigger", "Project") else "v1"
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name} | fields.pop("metadata", {}), **fields}


def trigger(name="probe", *, run=None, spec=None, metadata=None, **when):
    """An enabled schedule, hourly unless `when` says otherwise."""
    timer = {} if when.keys() & {"cron", "interval", "runAt", "type"} else {"interval": "1h"}
    prompt = {} if "promptFile" in (run or {}) else {"prompt": "Say hello."}
    written = {"enabled": True, "trigger": {"type": "schedule"} | timer | when, "run": prompt | (run or {})}
    return manifest("Trigger", name, spec=written | (spec or {}), metadata=metadata or {})


def project(name="default", **spec):
    return manifest("Project", name, spec=spec)


def secret(name="belfry-model", **values):
    return manifest("Secret", name, stringData=values)


def config_map(files, name="files", slug="default"):
    return manifest("ConfigMap", name, metadata={"labels": {"belfry.dev/project": slug}}, data=files)


class Namespace:
    def __init__(self, name):
        self.name = name

    def kubectl(self, *arguments, given=None):
        return kubectl("-n", self.name, *arguments, given=given)

    def apply(self, *objects):
        return self.kubectl("apply", "-f", "-", given={"apiVersion": "v1", "kind": "List", "items": objects})

    def patch(self, name, **spec):
        self.kubectl("patch", "btrig", name, "--type=merge", "-p", json.dumps({"spec": spec}))

    def annotate(self, name, **values):
        pairs = (f"belfry.dev/{key.replace('_', '-')}={value}" for key, value in values.items())
        self.kubectl("annotate", "--overwrite", "btrig", name, *pairs)

    def run_now(self, name="probe"):
        self.annotate(name, run_requested=datetime.now(UTC).isoformat())

    def run(self, name="probe"):
        """Runs it now, and returns the result."""
        before = self.status(name).get("lastRun")
        self.run_now(name)
        return eventually(lambda: (run := self.status(name)["lastRun"]) != before and run, 120)

    def get(self, plural, name=""):
        return fetch(f"{GROUPS.get(plural, 'api/v1')}/namespaces/{self.name}/{plural}/{name}")

    def all(self, plural):
        return self.get(plural)["items"]

    def status(self, name="probe"):
        return self.get("triggers", name)["status"]

    def condition(self, kind, name="probe"):
        return {condition["type"]: condition for condition in self.status(name)["conditions"]}[kind]

    def armed(self, name="probe"):
        """Waits until the newest spec is armed, and returns the status."""

        def status():
            body = self.get("triggers", name)
            assert body["status"]["observedGeneration"] == body["metadata"]["generation"], body["status"]
            assert body["status"]["armed"], body["status"]
            return body["status"]

        return eventually(status)

    def last_run(self, name="probe"):
        return eventually(lambda: self.status(name)["lastRun"], 120)

    def jobs(self, name="probe"):
        mine = [job for job in self.all("jobs") if job["metadata"]["labels"].get("belfry.dev/trigger") == name]
        return sorted(mine, key=lambda job: job["metadata"]["creationTimestamp"])

    def slots(self, name="probe"):
        return sorted(moment(job["metadata"]["annotations"]["belfry.dev/scheduled-at"]) for job in self.jobs(name))

    def events(self, reason):
        return [event for event in self.all("events") if event["reason"] == reason]
