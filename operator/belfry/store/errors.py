"""Why the store gave no answer, typed by what should happen next."""


class StoreDown(Exception):
    """The database is away. A write may or may not have happened, and is safe to repeat."""


class NewerDatabase(Exception):
    """A later version of Belfry has migrated the database. Waiting does not mend that."""


class BadCursor(ValueError):
    def __init__(self) -> None:
        super().__init__("the cursor is not one that this list gave out")
