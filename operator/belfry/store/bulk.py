"""Reads and writes many rows in a few statements."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Table, and_, bindparam, column, func, select
from sqlalchemy.dialects import postgresql, sqlite

from belfry.model.base import Json
from belfry.store.documents import to_json

RunKey = tuple[str, str]  # namespace and run


def among(name: Column[str], keys: Iterable[RunKey]) -> Iterator[ColumnElement[bool]]:
    """One condition for each namespace. SQLite would scan the table for a list of pairs."""
    names = defaultdict[str, list[str]](list)
    for namespace, each in keys:
        names[namespace].append(each)
    for namespace, group in names.items():
        for start in range(0, len(group), 10_000):
            yield and_(name.table.c.namespace == namespace, name.in_(group[start : start + 10_000]))


def insert_rows(connection: Connection, table: Table, rows: Sequence[Json], *, replacing: bool = False) -> None:
    """All rows have the same keys. One whose primary key is taken replaces the stored row, or is passed over."""
    if not rows:
        return
    names = list(rows[0])
    statement: postgresql.Insert | sqlite.Insert
    parameters: Any
    if connection.dialect.name == "sqlite":
        statement, parameters = sqlite.insert(table), rows
    else:
        # As one JSON value, which is several times faster than binding each field.
        source = func.json_to_recordset(bindparam("rows")).table_valued(*(column(n, table.c[n].type) for n in names))
        statement = postgresql.insert(table).from_select(names, select(source.render_derived(with_types=True)))
        parameters = {"rows": to_json(rows)}
    if replacing:
        changes = {name: statement.excluded[name] for name in names if not table.c[name].primary_key}
        statement = statement.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
    else:
        statement = statement.on_conflict_do_nothing()
    connection.execute(statement, parameters)
