"""Brings the schema up to date. The caller holds the write lock, so of several processes only one migrates."""

from threading import Lock

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from belfry import __version__
from belfry.store.errors import NewerDatabase

# Alembic keeps the running migration in module globals.
_one_at_a_time = Lock()


def migrate(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "belfry.store:migrations")
    with _one_at_a_time:
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        found = MigrationContext.configure(connection).get_current_revision()
        if found and found not in known:
            raise NewerDatabase(
                f'the database has the schema "{found}", from a newer Belfry than {__version__}: '
                "upgrade Belfry, or restore a backup from before that version ran"
            )
        command.upgrade(config, "head")
