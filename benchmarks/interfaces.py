"""Each way in, on small inputs and on large ones: `interfaces.py ROUNDS`, within a cluster."""

import asyncio
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from uuid import uuid4

import httpx2
import rig
import yaml
from rig import kube

from belfry.model.history import Entries, RunRecord
from belfry.model.pods import Git
from belfry.runner.checkout import check_out
from belfry.store.store import FromPod, Store
from support.api import EDITOR, token_of
from support.git_servers import READ_TOKEN, HttpsGitServer, Repository, git

# Triggers in the ConfigMap (the large one has 1 MB), runs in the history (a year of a five-minute heartbeat),
# entries of 5 kB in the transcript, and files of 2 kB in the repository.
SIZES = {"small": (3, 10, 4, 10), "large": (1000, 105_120, 1000, 20_000)}
CHAT = str(uuid4())
BELFRY = Path(sys.executable).with_name("belfry")


def words(seed, characters):
    return " ".join(random.Random(seed).choices(("tide", "bell", "rope", "lamp", "mast"), k=characters // 5))


def project_file(count):
    specs = (
        kube.trigger(cron=f"{n % 60} {n % 24} 29 2 *", run={"prompt": words(n, 780)})["spec"] for n in range(count)
    )
    return yaml.safe_dump({"triggers": {f"t{number}": spec for number, spec in enumerate(specs)}}, width=10_000)


async def fill(url, namespace, runs, entries):
    def record(number):
        due = datetime.now(UTC) - timedelta(minutes=5 * number + 1)
        names = {
            "namespace": namespace,
            "project": "default",
            "trigger": "t0",
            "trigger_uid": "t0",
            "id": f"run-{number}",
        }
        times = {"due_time": due, "start_time": due, "finish_time": due, "budget_day": due.date()}
        session = str(uuid4()) if number else CHAT
        return RunRecord(**names, **times, cause="schedule", outcome="Succeeded", session_id=session, charged_usd=0.01)

    said = [{"type": "assistant", "message": {"content": words(number, 5000)}} for number in range(entries)]
    store = Store(url)
    await store.open()
    for first in range(0, runs, 5000):
        await store.write([record(number) for number in range(first, min(runs, first + 5000))])
    await store.write([FromPod(namespace, "run-0", Entries(first=0, entries=said))])
    await store.close()


def calls(operator, ns, file):
    headers = {
        "Authorization": f"Bearer {token_of(ns, 'editor', EDITOR)}",
        "Accept": "application/json, text/event-stream",
    }
    http = httpx2.Client(
        base_url=operator.url, headers=headers, params={"namespace": ns.name}, trust_env=False, timeout=60
    )

    def get(path):
        return lambda: http.get(path).raise_for_status()

    def tool(name, **arguments):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}

        def post():
            answer = http.post("/mcp", json=call).raise_for_status().json()
            assert not answer["result"].get("isError"), answer

        return post

    def run(*command):
        return partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def cli(*arguments):
        return run(BELFRY, "-n", ns.name, "--server", operator.url, *arguments)

    api, page = "/api/projects/default", f"/ui/projects/{ns.name}/default"
    return {
        "triggers.kubectl": run("kubectl", "-n", ns.name, "get", "btrig"),
        "triggers.rest": get(f"{api}/triggers/runtime"),
        "triggers.mcp": tool("list_triggers"),
        "triggers.cli": cli("list"),
        "triggers.page": get(f"{page}/triggers"),
        "history.rest": get(f"{api}/runs"),
        "history.mcp": tool("list_chats"),
        "history.cli": cli("runs"),
        "history.page": get(f"{page}/timeline"),
        "costs.rest": get(f"{api}/costs"),
        "costs.page": get(f"{page}/cost"),
        "transcript.rest": get(f"{api}/chats/{CHAT}"),
        "transcript.mcp": tool("read_chat", session_id=CHAT),
        "transcript.cli": cli("logs", "run-0"),
        "transcript.page": get(f"{page}/chats/{CHAT}"),
        "validate.cli": run(BELFRY, "validate", file),
        "help.cli": run(BELFRY, "--help"),
        "next.cli": run(BELFRY, "next", "0 9 * * *"),
    }


def arm_config_map_ms(ns, text, count):
    start = time.perf_counter()
    ns.kubectl("apply", "--server-side", "-f", "-", given=kube.config_map({"project.yaml": text}))
    for name in (f"t{count - 1}", max(f"t{number}" for number in range(count))):
        ns.armed(name)
    kube.eventually(lambda: all(trigger["status"].get("armed") for trigger in ns.all("triggers")))
    return (time.perf_counter() - start) * 1000


def checkouts(folder, files, rounds):
    repository = Repository(folder)
    repository.commit({f"src/{number // 100}/{number}.txt": words(number, 2000) for number in range(files)})
    git(repository.bare, "gc")
    with HttpsGitServer(repository, "127.0.0.1") as server:
        (folder / "token").write_text(READ_TOKEN)
        (folder / "ca.crt").write_text(server.certificate)
        for _ in range(rounds):
            workspace = Path(tempfile.mkdtemp(dir=folder))
            yield rig.timed_ms(partial(check_out, Git(url=server.url, secret_name="git"), folder, workspace))


def measure(operator, size, folder, rounds):
    triggers, runs, entries, files = SIZES[size]
    file = folder / "project.yaml"
    file.write_text(project_file(triggers))
    for _ in range(rounds):
        ns = rig.new_namespace()
        rig.report({f"interfaces.arm.kubectl.{size}_ms": arm_config_map_ms(ns, file.read_text(), triggers)})
    asyncio.run(fill(operator.environment["BELFRY_DATABASE_URL"], ns.name, runs, entries))
    for name, call in calls(operator, ns, file).items():
        call()  # some parts load on first use
        for _ in range(rounds):
            rig.report({f"interfaces.{name}.{size}_ms": rig.timed_ms(call)})
    for milliseconds in checkouts(folder, files, rounds):
        rig.report({f"interfaces.checkout.runner.{size}_ms": milliseconds})


if __name__ == "__main__":
    with rig.operator() as process:
        process.environment["BELFRY_RETENTION"] = "400d"
        process.start()
        for each in SIZES:
            with tempfile.TemporaryDirectory() as scratch:
                measure(process, each, Path(scratch), int(sys.argv[1]))
        rig.report({"interfaces.memory_mib": rig.memory_mib(process.pid)})
