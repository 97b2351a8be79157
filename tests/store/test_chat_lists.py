from datetime import timedelta

import pytest

from support.records import NOON, record, said

PROJECT = "ns", "p"


async def pages(ask):
    found, cursor = [], None
    while True:
        page = await ask(cursor)
        found.append(page.items)
        if not (cursor := page.cursor):
            return found


async def test_a_chat_follows_its_runs_in_any_order_and_stays_archived(store):
    await store.write(
        [record("second", day=1, session_id="s", prompt="Later."), record("x", "Skipped", session_id="x")]
    )
    await store.archive(PROJECT, ["s"], lambda chat: [], archived=True)
    await store.write([record("first", session_id="s", prompt="\n# Triage\0now\nand more")])
    (chat,) = (await store.chats(PROJECT)).items
    assert (chat.title, chat.archived) == ("Triage now", True)
    assert (chat.created, chat.updated) == (NOON, NOON + timedelta(days=1))
    assert await store.chat(("ns", "other"), "s") is None


async def test_chats_are_paged_and_filtered_with_the_last_used_first(store):
    await store.write(
        [record(name, day=n // 2, session_id=name, trigger=f"t{n % 2}") for n, name in enumerate("abcde")]
    )
    await store.archive(PROJECT, ["c"], lambda chat: [], archived=True)
    found = await pages(lambda cursor: store.chats(PROJECT, cursor=cursor, limit=2))
    assert ["".join(chat.id for chat in page) for page in found] == ["ed", "cb", "a"]
    some = await store.chats(PROJECT, trigger="t0", archived=False)
    assert [(chat.id, chat.title) for chat in some.items] == [("e", "t0"), ("a", "t0")]


@pytest.mark.parametrize(
    ("newest_first", "expected"),
    [(False, [["a:12"], ["a:3", "b:"], ["c:4"]]), (True, [["c:4", "b:"], ["a:12"], ["a:3"]])],
)
async def test_a_run_goes_on_in_the_next_page(store, newest_first, expected):
    await store.write([record(name, day=n, session_id="s") for n, name in enumerate("abc")])
    await store.write([said("a", "1", "2", "3"), said("c", "4")])
    found = await pages(lambda at: store.conversation("ns", "s", newest_first=newest_first, cursor=at, limit=2))
    assert [
        [f"{run.record.id}:{''.join(e['text'] for e in run.entries)}" for run in page] for page in found
    ] == expected


async def test_a_chat_goes_with_its_last_run(store):
    await store.write([record(name, "Succeeded", day=2 * n, session_id="s") for n, name in enumerate("ab")])
    assert await store.prune(NOON + timedelta(days=1)) == 1
    assert await store.chat(PROJECT, "s")
    await store.prune(NOON + timedelta(days=3))
    assert await store.chat(PROJECT, "s") is None
