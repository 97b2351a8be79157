from support.kube import eventually, project, secret, trigger
from support.receivers import Receiver


def lose_a_run(ns):
    ns.run_now()
    (job,) = eventually(ns.jobs)
    eventually(lambda: ns.status()["active"])
    ns.kubectl("delete", "job", job["metadata"]["name"])
    return job["metadata"]["name"]


def from_secret(key):
    return {"name": "sinks", "key": key}


def test_each_sink_gets_what_it_chose_and_a_dead_one_catches_up_after_a_restart(ns, operator):
    with Receiver(202) as healthy, Receiver(307) as dead, Receiver() as chat:
        sinks = [
            {"name": "dead", "cloudEvents": {"urlFrom": from_secret("url"), "authorizationFrom": from_secret("auth")}},
            {"name": "all", "cloudEvents": {"url": f"http://{healthy.address}"}, "outcomes": ["spawned", "failed"]},
            {"name": "chat", "apprise": {"urlFrom": from_secret("chat")}},
        ]
        urls = {"url": f"http://{dead.address}/hush\n", "chat": f"json://{chat.address}/hush"}
        ns.apply(secret("sinks", auth="Bearer hush", **urls), project(sinks=sinks), trigger())
        ns.armed()
        run = lose_a_run(ns)

        eventually(lambda: len(healthy.taken) == 2 and chat.taken and len(dead.requests) > 1)
        assert [event["type"] for event in healthy.taken] == ["dev.belfry.run.spawned", "dev.belfry.run.failed"]
        assert (healthy.taken[1]["data"]["id"], healthy.taken[1]["subject"]) == (run, "probe")
        assert chat.taken[0]["title"] == f"Belfry: {ns.name}/probe failed"
        assert {(path, headers["Authorization"]) for path, headers in dead.requests} == {("/hush", "Bearer hush")}
        eventually(lambda: 'Sink "dead": it answered HTTP 307' in ns.kubectl("describe", "projects.belfry.dev"))

        operator.stop()
        dead.status = 200
        operator.start()
        assert eventually(lambda: dead.taken) == healthy.taken[1:]
        assert (len(healthy.taken), len(chat.taken)) == (2, 1)
    assert "hush" not in operator.log.read_text()


def test_a_missing_secret_is_named_and_heals(ns, operator):
    ns.apply(project(sinks=[{"name": "late", "cloudEvents": {"urlFrom": from_secret("url")}}]), trigger())
    ns.armed()
    run = lose_a_run(ns)
    (warning, *_) = eventually(lambda: ns.events("SinkFailing"))
    assert warning["type"] == "Warning"
    assert 'the Secret "sinks" is not in this namespace' in warning["message"]
    with Receiver() as receiver:
        ns.apply(secret("sinks", url=f"http://{receiver.address}"))
        eventually(lambda: ns.events("SinkRecovered"))
    assert [event["id"] for event in receiver.taken] == [f"{run}.failed"]
