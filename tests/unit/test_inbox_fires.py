from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from belfry.core.problems import NotReady
from support.kube import project, trigger
from support.simulation import Simulation, at

VOLUME = {"persistentVolumeClaim": {"claimName": "work"}}


def hook(policy=None, **when):
    when = when or {"type": "webhook", "path": "p", "secretName": "s", "signature": "github"}
    spec = {"concurrency": {"policy": policy}} if policy else {}
    return Simulation(trigger(spec=spec, **when), project=project(webhookSecrets=["s"], workspace=VOLUME)).look()


def reasons(simulation):
    return [record.reason for record in simulation.records if record.outcome == "Skipped"]


def test_events_queue_by_default_and_each_runs_once_in_order():
    simulation = hook().deliver("a").deliver("b").deliver("c")
    order = list(simulation.inbox)
    assert (simulation.condition("Armed").reason, simulation.status.tools) == ("Listening", [])
    for _ in range(3):
        assert len(simulation.look().status.active) == 1
        simulation.finish()
    assert [record.id for record in simulation.look().records if record.outcome == "Succeeded"] == order


def test_replace_lets_only_the_newest_of_several_start():
    simulation = hook("replace").deliver("a").deliver("b").deliver("c").look()
    assert (len(simulation.fired), reasons(simulation)) == (1, ["Replaced"] * 2)


def test_a_burst_with_one_key_is_one_run_and_other_keys_have_their_own():
    simulation = hook("allow")
    for key, pull in enumerate("xyxx"):
        simulation.deliver(str(key), merge_key=pull)
    assert (simulation.look().fired, simulation.status.waiting.reason) == ([], "Merging")
    assert [len(job.merged) for job in simulation.run_until("08:00:11").jobs.values()] == [2, 0]
    assert (reasons(simulation), simulation.status.last_skip) == (["Merged"] * 2, None)


def test_a_fire_waits_for_a_missing_secret_and_expires_with_a_record():
    simulation = hook()
    simulation.missing = NotReady("SecretMissing", "no Secret")
    simulation.deliver("old").run_until("20:00").deliver("young").run_until("2027-03-02T09:00").missing = None
    assert (len(simulation.look().fired), reasons(simulation)) == (1, ["Expired"])


def test_a_fire_whose_trigger_was_disabled_meanwhile_does_not_start_but_a_reply_does():
    simulation = hook().deliver("running").look()
    for key in range(40):
        simulation.deliver(str(key))
    simulation.deliver("r", "reply", session_id="chat").edit(enabled=False).finish().look()
    assert (len(simulation.fired), reasons(simulation)) == (2, ["Disabled"] * 40)


def test_an_event_waits_for_money_where_a_slot_would_be_skipped():
    simulation = hook()
    simulation.spent_by_others = 49
    assert simulation.deliver("a").run_until("08:01").status.waiting.reason == "OverBudget"
    simulation.spent_by_others = 0
    assert len(simulation.run_until("08:02").fired) == 1


def test_depth_ends_a_loop():
    simulation = hook().deliver("deep", depth=9).look()
    assert (simulation.fired, reasons(simulation)) == ([], ["TooDeep"])


def test_a_reply_has_the_triggers_grant_and_never_overlaps_its_chat():
    simulation = hook("allow").deliver("a").look()
    chat = simulation.status.active[0].session_id
    assert simulation.deliver("r", "reply", session_id=chat).look().status.waiting.reason == "PreviousRunActive"
    first, reply = simulation.finish().look().jobs.values()
    assert (reply.turn.session_id, reply.turn.prompt, reply.turn.tools) == (chat, "", first.turn.tools)


def test_the_curator_has_no_tools_and_runs_at_most_once_in_five_minutes():
    simulation = hook(type="event", event="afterTurn").edit(run={"tools": ["Bash"]})
    simulation.deliver("a", "afterTurn").look().finish().run_until("08:01").deliver("b", "afterTurn")
    assert [job.created for job in simulation.run_until("08:10").jobs.values()] == [at("08:00"), at("08:05")]
    assert all(job.turn.curator and not job.turn.tools for job in simulation.jobs.values())


@pytest.mark.parametrize(
    ("when", "reason"),
    [
        ({"type": "event", "event": "afterTurn"}, "NeedsVolume"),
        ({"type": "event", "event": "onRunFailed"}, "InvalidSpec"),
        ({"type": "webhook", "path": "p"}, "InvalidSpec"),
        ({"type": "webhook", "path": "p", "secretName": "belfry-model", "signature": "bearer"}, "ExceedsProject"),
        ({"type": "channel", "inbox": "orders"}, "InboxMissing"),
    ],
)
def test_what_keeps_a_trigger_from_listening(when, reason):
    assert Simulation(trigger(**when)).look().condition("Ready").reason == reason


@given(
    st.sampled_from(["skip", "queue", "replace", "allow"]),
    st.lists(st.sampled_from(["deliver", "merge", "look", "finish", "crash", "wait"]), max_size=30),
)
def test_every_fire_has_exactly_one_run_or_one_skip(policy, steps):
    simulation, delivered = hook(policy), set()
    for number, step in enumerate([*steps, *["wait", "finish", "look"] * 31]):
        if step in ("deliver", "merge"):
            delivered |= set(simulation.deliver(str(number), merge_key="k" if step == "merge" else None).inbox)
        elif step == "crash":
            unstored = dict(simulation.inbox)
            simulation.look(crash=True).inbox = unstored
            simulation.restart(simulation.now)
        elif step == "finish":
            simulation.finish(cost_usd=0)
        else:
            simulation.look(simulation.now + timedelta(seconds=11 * (step == "wait")))
    assert sorted(record.id for record in simulation.records if record.outcome != "Running") == sorted(delivered)
    assert len(simulation.fired) == sum(record.outcome == "Running" for record in simulation.records)
