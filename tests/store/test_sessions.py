import asyncio

from belfry.model.history import MAX_SESSION_BYTES, Claim
from belfry.store.store import Store
from support.records import NOON, pending, record, result, said

HALF = "x" * (MAX_SESSION_BYTES // 2)


def resumed(day, outcome="Running", **fields):
    return record(f"run-{day}", outcome, day=day, **{"session_id": "session"} | fields)


async def turn(store, day, *texts, **ending):
    """A whole run. Returns what it was given to remember."""
    claim = await store.claim(resumed(day), "pod", resume=True)
    assert claim == await store.claim(resumed(day), "pod", resume=True)
    name = f"run-{day}"
    await store.write([said(name, *texts), result(name, answer=f"answer {day}"), resumed(day, "Succeeded", **ending)])
    return claim.summary or [entry["text"] for entry in claim.entries]


async def prune_before(store, day):
    while await store.prune(record(day=day).due_time):
        pass
    return [run.id for run in (await store.runs("ns", "p", limit=1000)).items]


async def test_one_pod_wins_even_across_stores(store, url):
    other = Store(url)
    await other.open()
    claims = await asyncio.gather(*((store, other)[n % 2].claim(record(), f"pod-{n}", resume=False) for n in range(8)))
    await other.close()
    (winner,) = [n for n, claim in enumerate(claims) if claim.granted]
    assert (await store.claim(record(), f"pod-{winner}", resume=False)).granted
    assert await store.running() == [record()]


async def test_a_run_that_has_ended_is_not_granted(store):
    await store.write([record("run", "Lost")])
    assert await store.claim(record(), "pod", resume=True) == Claim(granted=False)


async def test_the_third_run_sees_the_first_two_and_no_other_namespace_does(store):
    assert [await turn(store, 8, "a", "b"), await turn(store, 9, "c"), await turn(store, 10)] == [
        [],
        ["a", "b"],
        ["a", "b", "c"],
    ]
    assert await store.claim(resumed(11, namespace="other"), "pod", resume=True) == Claim(granted=True)
    assert await store.claim(resumed(11), "pod", resume=False) == Claim(granted=True)


async def test_entries_past_a_gap_are_left_out(store):
    await turn(store, 1, "a")
    await store.write([said("run-1", "after the gap", first=2)])
    await turn(store, 2, "b")
    assert await turn(store, 3) == ["a", "b"]


async def test_a_large_session_starts_anew_from_a_summary(store):
    await turn(store, 1, HALF)
    await turn(store, 2, HALF)
    summary = await turn(store, 3)
    assert summary.index("answer 1") < summary.index("answer 2")
    assert "answer 2" in await turn(store, 4, "new"), "run 3 left no entry, so the summary is still owed"
    assert await turn(store, 5) == ["new"]


async def test_an_unusable_session_starts_anew_even_after_a_run_that_had_no_pod(store):
    await turn(store, 1, "broken", reason="SessionUnusable")
    await store.write([resumed(2, "Failed", summary="y" * 100_000)])
    summary = await turn(store, 3, "new")
    assert "answer 1" in summary
    assert len(summary) < 2000
    assert await turn(store, 4) == ["new"]


async def test_retention_spares_what_a_session_in_use_remembers(store, monkeypatch):
    monkeypatch.setattr("belfry.store.retention.RUNS_AT_ONCE", 1)
    await turn(store, 1, HALF, HALF)
    await turn(store, 2, "a")
    await store.write([record("fresh", "Failed", day=3)])
    await turn(store, 100, "b")
    assert await prune_before(store, 50) == ["run-100", "run-2"]
    assert await turn(store, 101) == ["a", "b"]
    assert await prune_before(store, 200) == []


async def test_retention_takes_all_of_an_old_run_and_none_of_a_running_one(store):
    old = [record(f"old-{n}", "Failed", day=-1, prompt="p") for n in range(450)]
    await store.write([*old, said("old-0", "a"), record("going", day=-1), record("new", "Skipped", day=1)])
    assert 0 < await store.prune(NOON) < len(old)
    assert await prune_before(store, 0) == ["new", "going"]
    assert await pending(store) == [("going", "spawned"), ("new", "skipped")]
    assert (await store.transcript("ns", "old-0")).entries == []


async def test_retention_takes_a_transcript_whose_record_never_came(store):
    await store.write([said("orphan", "a"), said("going", "b")])
    await store.write([record("going")])
    await prune_before(store, 100_000)
    assert [len((await store.transcript("ns", run)).entries) for run in ("orphan", "going")] == [0, 1]


async def test_neither_a_session_nor_its_chat_crosses_into_another_project(store):
    await turn(store, 1, "a")
    assert await store.claim(resumed(2, project="other"), "pod", resume=True) == Claim(granted=True)
    assert await store.chat(("ns", "other"), "session") is None
    assert (await store.chat(("ns", "p"), "session")).id == "session"
    assert [part.record.id for part in (await store.conversation("ns", "session")).items] == ["run-1"]


async def test_each_past_grant_is_told_once(store):
    grants = [["Bash"], ["Read"], ["Read"]]
    await store.write([resumed(day, "Succeeded", tools=tools) for day, tools in enumerate(grants)])
    await store.write([resumed(4, "Skipped"), record("apart", trigger="u", session_id="apart", tools=["Grep"])])
    for past in (await store.grants_of_trigger(("ns", "p"), "t"), await store.grants_of_sessions("ns", ["session"])):
        assert sorted(run.tools for run in past) == [["Bash"], ["Read"]]
