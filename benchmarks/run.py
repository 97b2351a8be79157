"""Runs burst.py for CronJobs, Triggers and bare API calls, each on a fresh control plane, and prints the ratios.

Nothing else should run on the machine meanwhile.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
CLUSTER = ROOT / "hack/cluster"
SUBJECTS = ("cronjob", "trigger", "floor")


@contextmanager
def control_plane():
    os.environ["CLUSTER_DIR"] = tempfile.mkdtemp(prefix="belfry-bench.")
    try:
        subprocess.run([CLUSTER, "up", "--no-node"], check=True, stdout=sys.stderr)
        yield
    finally:
        subprocess.run([CLUSTER, "down"], check=True)


def inside(*command):
    return subprocess.run([CLUSTER, "exec", *map(str, command)], check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(subject, count):
    with control_plane():
        burst = [sys.executable, ROOT / "benchmarks/burst.py", subject, count]
        if subject == "trigger":
            inside("kubectl", "apply", "--server-side", "-f", ROOT / "crds")
            inside("kubectl", "wait", "--for=condition=Established", "-f", ROOT / "crds")
            with_operator = 'BELFRY_PORT=0 BELFRY_LOG_LEVEL=warning "$0" operator & "$@"; kill $!; wait'
            burst = ["sh", "-c", with_operator, Path(sys.executable).with_name("belfry"), *burst]
        figures = json.loads(inside(*burst))
    print(json.dumps(figures), flush=True)
    if figures["jobs"] != count or figures["early"]:
        sys.exit(f"{subject}: expected {count} Jobs, none of them early")
    return figures["p99_ms"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[1, 1000], help="how many fall due at once")
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    for count in options.counts:
        rounds = [[measure(subject, count) for subject in SUBJECTS] for _ in range(options.rounds)]
        cronjob, trigger, floor = map(median, zip(*rounds, strict=True))
        print(
            f"{count} due, p99: CronJob {cronjob} ms, Trigger {trigger} ms, bare calls {floor} ms; "
            f"{cronjob / trigger:.1f}x ahead of CronJob, {trigger / floor:.2f}x bare calls",
            flush=True,
        )


if __name__ == "__main__":
    main()
