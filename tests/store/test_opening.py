import subprocess
import sys
import traceback

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from belfry.store.engines import begin, engine_for, parse_url
from belfry.store.store import NewerDatabase, Store, StoreDown
from belfry.store.tables import metadata
from support.databases import PASSWORD
from support.records import record

OPEN_ON_CUE = """
import asyncio, sys, belfry.store.migrating, belfry.store.store
store = belfry.store.store.Store(sys.argv[1])
print(flush=True), sys.stdin.read()
asyncio.run(store.open())
"""


@pytest.fixture
def connection(store, url):
    engine = engine_for(parse_url(url), 1)
    with engine.connect() as connection:
        yield connection
    engine.dispose()


def test_the_migrations_make_the_tables(connection):
    assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_several_processes_may_migrate_at_once(url):
    command = [sys.executable, "-c", OPEN_ON_CUE, url]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0, 0, 0]


async def test_a_newer_database_is_refused_by_name(connection, store):
    connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    connection.commit()
    with pytest.raises(NewerDatabase, match='"9999", from a newer Belfry'):
        await store.open()


@pytest.mark.parametrize(
    "bad", ["", "mysql://u:hush@h/d", "sqlite://", "postgres://u:hush@h:x/d", "postgres://u:a@hush@h/d", "u:hush"]
)
def test_a_bad_url_is_refused_without_quoting_it(bad):
    with pytest.raises(ValueError, match="URL") as refusal:
        Store(bad)
    assert "hush" not in "".join(traceback.format_exception(refusal.value))


async def test_sqlite_is_down_until_its_folder_can_be_made_and_its_files_are_private(tmp_path):
    (folder := tmp_path / "data").touch()
    store = Store(f"sqlite:///{folder}/belfry.db")
    with pytest.raises(StoreDown, match="data"):
        await store.open()
    with pytest.raises(StoreDown, match="not open"):
        await store.running()
    folder.unlink()
    await store.open()
    modes = {file.name: file.stat().st_mode & 0o777 for file in folder.iterdir()}
    assert modes == {"belfry.db": 0o600, "belfry.db-wal": 0o600, "belfry.db-shm": 0o600}
    await store.close()


async def test_postgresql_may_go_away_and_come_back(postgresql):
    store = Store(postgresql.new_database().replace("postgresql://", "postgres://"))
    await store.open()
    postgresql.stop()
    try:
        with pytest.raises(StoreDown) as outage:
            await store.write([record()])
    finally:
        postgresql.start()
    assert PASSWORD not in "".join(traceback.format_exception(outage.value))
    await store.write([record()])
    assert await store.running() == [record()]
    await store.close()


async def test_a_write_that_is_kept_waiting_gives_up_and_reads_go_on(connection, store, monkeypatch):
    begin(connection, 60, writing=True)
    assert await store.running() == []
    with monkeypatch.context() as patch:
        patch.setattr("belfry.store.database.CALL_SECONDS", 0.2)
        with pytest.raises(StoreDown):
            await store.write([record()])
    connection.rollback()
    await store.write([record()])
    assert await store.running() == [record()]
