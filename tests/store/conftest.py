import pytest

from belfry.store.store import Store
from support.databases import PostgreSQL


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/new/belfry.db"
    return request.getfixturevalue("postgresql").new_database()


@pytest.fixture
async def store(url):
    store = Store(url)
    await store.open()
    yield store
    await store.close()
