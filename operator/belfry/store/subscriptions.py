"""How far each sink has come. Event ids commit in order, so one id for each kind says it all."""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from belfry.store.events import OutcomeEvent, ProjectKey, events_after, of_project
from belfry.store.tables import events, subscriptions

SinkKey = tuple[str, str, str]  # namespace, project and sink
EVENTS_AT_ONCE = 20


def subscribe(
    connection: Connection, project: ProjectKey, sinks: Mapping[str, Collection[str]], since: datetime
) -> None:
    ours = of_project(subscriptions, project)
    wanted = {(sink, kind) for sink, kinds in sinks.items() for kind in kinds}
    known = {(row.sink, row.kind) for row in connection.execute(select(subscriptions).where(ours))}
    for sink, kind in wanted - known:
        too_old = select(events.c.id).where(of_project(events, project), events.c.kind == kind, events.c.time < since)
        start = connection.scalar(too_old.order_by(events.c.id.desc()).limit(1)) or 0
        row = {"namespace": project[0], "project": project[1], "sink": sink, "kind": kind}
        connection.execute(insert(subscriptions).values(**row, began_after=start, delivered_to=start))
    for sink, kind in known - wanted:
        connection.execute(
            delete(subscriptions).where(ours, subscriptions.c.sink == sink, subscriptions.c.kind == kind)
        )
        _acknowledge_delivered(connection, project, kind)


def subscribed_projects(connection: Connection) -> set[ProjectKey]:
    return {(row.namespace, row.project) for row in connection.execute(select(subscriptions))}


def behind(connection: Connection) -> set[SinkKey]:
    same = (events.c[name] == subscriptions.c[name] for name in ("namespace", "project", "kind"))
    query = select(subscriptions).where(exists().where(*same, events.c.id > subscriptions.c.delivered_to))
    return {(row.namespace, row.project, row.sink) for row in connection.execute(query)}


def undelivered(connection: Connection, sink: SinkKey) -> list[OutcomeEvent]:
    query = select(subscriptions).where(of_project(subscriptions, sink[:2]), subscriptions.c.sink == sink[2])
    progress = {row.kind: row.delivered_to for row in connection.execute(query)}
    return events_after(connection, sink[:2], progress, EVENTS_AT_ONCE)


def note_delivery(connection: Connection, sink: SinkKey, event: OutcomeEvent) -> None:
    connection.execute(
        update(subscriptions)
        .where(of_project(subscriptions, sink[:2]), subscriptions.c.sink == sink[2])
        .where(subscriptions.c.kind == event.kind, subscriptions.c.delivered_to < event.id)
        .values(delivered_to=event.id)
    )
    _acknowledge_delivered(connection, sink[:2], event.kind)


def _acknowledge_delivered(connection: Connection, project: ProjectKey, kind: str) -> None:
    """Those that some sink has had, and for which none is still waiting."""
    reach = select(func.min(subscriptions.c.began_after), func.min(subscriptions.c.delivered_to))
    low, high = connection.execute(reach.where(of_project(subscriptions, project), subscriptions.c.kind == kind)).one()
    if low is not None:
        delivered = events.c.kind == kind, events.c.id > low, events.c.id <= high
        connection.execute(delete(events).where(of_project(events, project), *delivered))
