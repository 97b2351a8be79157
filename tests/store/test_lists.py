from datetime import timedelta, timezone

import pytest

from belfry.store.store import BadCursor
from support.records import NOON, pending, record

A, B = ("ns", "p", "a"), ("ns", "p", "b")


async def all_pages(ask):
    page = await ask(None)
    items = page.items
    while page.cursor:
        page = await ask(page.cursor)
        items += page.items
    return items


@pytest.mark.parametrize(
    "filters", [{}, {"trigger": "t1"}, {"outcome": "Failed"}, {"trigger": "t0", "outcome": "Lost"}]
)
async def test_pages_hold_each_run_once_with_the_newest_first(store, filters):
    runs = [record(f"r-{n:02}", ("Lost", "Failed")[n % 2], day=n // 7, trigger=f"t{n % 3}") for n in range(40)]
    await store.write([*runs, record("elsewhere", project="other"), record("r-01", namespace="other")])
    wanted = [run for run in runs if filters.items() <= vars(run).items()]
    assert await all_pages(lambda cursor: store.runs("ns", "p", cursor=cursor, limit=3, **filters)) == wanted[::-1]


async def test_times_sort_as_instants_and_lists_have_no_prompts(store):
    early = (NOON - timedelta(hours=1)).astimezone(timezone(timedelta(hours=9)))
    await store.write([record("late", prompt="long"), record("early", due_time=early)])
    found = await all_pages(lambda cursor: store.runs("ns", "p", cursor=cursor, limit=1))
    assert [(run.id, run.prompt) for run in found] == [("late", None), ("early", None)]


@pytest.mark.parametrize("cursor", ["x", "é", "W10", "LTE"])
async def test_a_made_up_cursor_is_refused(store, cursor):
    with pytest.raises(BadCursor):
        await store.runs("ns", "p", cursor=cursor)
    with pytest.raises(BadCursor):
        await store.pending_events("ns", "p", cursor)


async def test_spending_is_summed_by_trigger_and_day(store):
    days = [NOON.date() + timedelta(days=n) for n in range(3)]
    charges = [(0, "x", 1), (1, "x", 2), (1, "x", 4), (1, "y", 8), (2, "x", 16), (2, "y", None)]
    await store.write(
        [record(f"r{usd}", budget_day=days[day], trigger_uid=uid, charged_usd=usd) for day, uid, usd in charges]
    )
    sums = {(spent.day, spent.trigger_uid): spent.usd for spent in await store.spending(days[1])}
    assert sums == {(days[1], "x"): 6, (days[1], "y"): 8, (days[2], "x"): 16}


async def test_an_event_is_pending_until_its_own_project_acknowledges_it(store):
    runs = [record(name, "Failed") for name in "ab"]
    await store.write(runs)
    ids = [event.id for event in await all_pages(lambda cursor: store.pending_events("ns", "p", cursor, 3))]
    assert await store.acknowledge("ns", "other", ids) == 0
    assert await store.acknowledge("ns", "p", [*ids[:3], 10**30]) == 3
    await store.write(runs)
    assert await pending(store) == [("b", "failed")]


async def hand_over(store, sink):
    events = await store.undelivered(sink)
    for event in events:
        await store.note_delivery(sink, event)
    return [(event.run.id, event.kind) for event in events]


async def test_an_event_is_acknowledged_once_every_sink_that_chose_it_has_it(store):
    await store.subscribe(("ns", "p"), {"a": ["failed"], "b": ["failed", "skipped"]}, NOON)
    await store.write([record("x", "Failed"), record("y", "Skipped")])
    assert await hand_over(store, B) == [("x", "failed"), ("y", "skipped")]
    assert (await pending(store), await store.sinks_behind()) == ([("x", "spawned"), ("x", "failed")], {A})
    assert await hand_over(store, A) == [("x", "failed")]
    assert (await pending(store), await store.sinks_behind()) == ([("x", "spawned")], set())


async def test_neither_a_new_sink_nor_a_new_outcome_replays_history(store):
    await store.write([record("old", "Failed", day=-30), record("new", "Failed")])
    await store.subscribe(("ns", "p"), {"a": ["failed"]}, NOON)
    assert await hand_over(store, A) == [("new", "failed")]
    await store.subscribe(("ns", "p"), {"a": ["failed", "spawned"]}, NOON)
    assert await hand_over(store, A) == [("new", "spawned")]
    assert await pending(store) == [("old", "spawned"), ("old", "failed")]


async def test_removing_a_dead_sink_acknowledges_what_the_others_have(store):
    await store.subscribe(("ns", "p"), {"a": ["skipped"], "b": ["skipped"]}, NOON)
    await store.write([record("x", "Skipped")])
    await hand_over(store, A)
    await store.write([record("y", "Skipped")])
    await store.subscribe(("ns", "p"), {"a": ["skipped"]}, NOON)
    assert await pending(store) == [("y", "skipped")]
