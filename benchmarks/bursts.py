"""One round of 1,000 due at once: `bursts.py cronjob|trigger|bare|bare-same LABEL [COUNT]`, within a cluster."""

import sys
import threading
import time
from datetime import UTC, datetime

import burst
import rig
from rig import kube

from belfry.core.checks import check
from belfry.core.jobs import Owner
from belfry.core.pods import Install
from belfry.core.resources import IMPLICIT_PROJECT
from belfry.model.trigger import TriggerSpec
from support.api import VIEWER, Api, token_of

RUN = {"prompt": "Triage overnight issues.", "tools": ["Read", "Grep"]}


def belfrys_job():
    checked = check(TriggerSpec.model_validate(kube.trigger(run=RUN)["spec"]), IMPLICIT_PROJECT, datetime.now(UTC))
    return checked.job_template(Owner("bench", "b", "uid"), Install("agent", operator_url="http://belfry:8080"))["spec"]


def without_operator(subject, count):
    kube.kubectl("create", "namespace", "bench")
    seen = rig.arrivals("bench")
    due = rig.next_minute(3 + count / 300) if subject == "cronjob" else rig.in_seconds(1)
    bodies = [burst.manifest(subject, number, rig.as_cron(due)) for number in range(count)]
    if subject == "bare-same":
        spec = belfrys_job()
        bodies = [body | {"spec": spec} for body in bodies]
    api = burst.Api()
    if subject != "cronjob":
        rig.sleep_until(due)
    api.post_all(f"/apis/batch/v1/namespaces/bench/{bodies[0]['kind'].lower()}s", bodies)
    return {"p99_ms": rig.p99(rig.lateness_ms(seen, count, due))}


def with_operator(count):
    """Meanwhile another project has one fire in the midst of the burst, and someone is using the API."""
    with rig.operator() as operator:
        operator.start()
        busy, quiet = rig.new_namespace(), rig.new_namespace()
        api = Api(operator, token_of(quiet, "viewer", VIEWER))
        due = rig.in_seconds(4 + count / 150)
        quiet.apply(kube.trigger(runAt=rig.as_instant(due + 1), run=RUN))
        rig.create_all(busy.name, [kube.trigger(f"b{n}", runAt=rig.as_instant(due), run=RUN) for n in range(count)])
        seen, lone, answers = rig.arrivals(busy.name), rig.arrivals(quiet.name), []

        def ask():
            api.get("/triggers/runtime", namespace=quiet.name).raise_for_status()

        def keep_asking():
            rig.sleep_until(due)
            while len(seen) < count:
                answers.append(rig.timed_ms(ask))
                time.sleep(0.3)

        ask()
        asking = threading.Thread(target=keep_asking, daemon=True)
        asking.start()
        rig.sleep_until(due - 0.1)
        before = rig.cpu_seconds(operator.pid)
        late = rig.lateness_ms(seen, count, due)
        spent = rig.cpu_seconds(operator.pid) - before
        asking.join()
        return {
            "p99_ms": rig.p99(late),
            "first_ms": late[0],
            "operator_cpu_ms_per_job": spent * 1000 / count,
            "other_project_ms": rig.lateness_ms(lone, 1, due + 1)[0],
            "slowest_api_answer_ms": max(answers),
        }


if __name__ == "__main__":
    subject, label, count = sys.argv[1], sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else 1000
    figures = with_operator(count) if subject == "trigger" else without_operator(subject, count)
    rig.report({f"burst.{label}.{subject}.{name}": value for name, value in figures.items()})
