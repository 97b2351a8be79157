"""Runs, transcripts, outcome events, the progress of sinks, the inbox and chats."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Date, DateTime, Double, Index, Integer, Text, text

revision = "0001"
down_revision = None

Instant = DateTime(timezone=True)
Name = Text().with_variant(Text(collation="C"), "postgresql")
Serial = BigInteger().with_variant(Integer(), "sqlite")
IS_RUNNING = text("outcome = 'Running'")
IS_WAITING = text("queued IS NOT NULL")


def upgrade() -> None:
    op.create_table(
        "runs",
        Column("namespace", Name, primary_key=True),
        Column("id", Name, primary_key=True),
        Column("project", Name, nullable=False),
        Column("trigger", Name, nullable=False),
        Column("trigger_uid", Name, nullable=False),
        Column("outcome", Name, nullable=False),
        Column("due_time", Instant, nullable=False),
        Column("start_time", Instant, nullable=False),
        Column("retained_from", Instant, nullable=False),
        Column("session_id", Name),
        Column("budget_day", Date),
        Column("charged_usd", Double),
        Column("record", Text, nullable=False),
        Index("runs_by_project", "namespace", "project", "due_time", "id"),
        Index("runs_by_trigger", "namespace", "project", "trigger", "due_time", "id", "outcome"),
        Index("runs_by_outcome", "namespace", "project", "outcome", "due_time", "id"),
        Index("runs_by_session", "namespace", "session_id", "start_time"),
        Index("runs_by_budget_day", "budget_day", "namespace", "project", "trigger_uid", "charged_usd"),
        Index("runs_by_age", "retained_from"),
        Index("runs_running", "namespace", sqlite_where=IS_RUNNING, postgresql_where=IS_RUNNING),
    )
    op.create_table(
        "prompts",
        Column("namespace", Name, primary_key=True),
        Column("run", Name, primary_key=True),
        Column("prompt", Text, nullable=False),
    )
    op.create_table(
        "reports",
        Column("namespace", Name, primary_key=True),
        Column("run", Name, primary_key=True),
        Column("pod_uid", Name),
        Column("restarts_session", Boolean, nullable=False),
        Column("transcript_bytes", BigInteger, nullable=False),
        Column("transcript_cut", Boolean, nullable=False),
        Column("cost_usd", Double),
        Column("orphaned_since", Instant),
        Column("result", Text),
        Index("reports_by_orphan_age", "orphaned_since"),
    )
    op.create_table(
        "entries",
        Column("namespace", Name, primary_key=True),
        Column("run", Name, primary_key=True),
        Column("position", BigInteger, primary_key=True),
        Column("entry", Text, nullable=False),
    )
    op.create_table(
        "events",
        Column("id", Serial, primary_key=True),
        Column("namespace", Name, nullable=False),
        Column("project", Name, nullable=False),
        Column("run", Name, nullable=False),
        Column("kind", Name, nullable=False),
        Column("time", Instant, nullable=False),
        Index("events_by_kind", "namespace", "project", "kind", "id"),
        Index("events_by_run", "namespace", "run"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "subscriptions",
        Column("namespace", Name, primary_key=True),
        Column("project", Name, primary_key=True),
        Column("sink", Name, primary_key=True),
        Column("kind", Name, primary_key=True),
        Column("began_after", BigInteger, nullable=False),
        Column("delivered_to", BigInteger, nullable=False),
    )
    op.create_table(
        "fires",
        Column("namespace", Name, primary_key=True),
        Column("run", Name, primary_key=True),
        Column("trigger", Name, nullable=False),
        Column("key", Name, nullable=False),
        Column("queued", Text),
        Index("fires_by_key", "namespace", "trigger", "key", unique=True),
        Index("fires_waiting", "namespace", sqlite_where=IS_WAITING, postgresql_where=IS_WAITING),
    )
    op.create_table(
        "payloads",
        Column("namespace", Name, primary_key=True),
        Column("run", Name, primary_key=True),
        Column("trigger", Name, nullable=False),
        Column("cause", Name, nullable=False),
        Column("received", Instant, nullable=False),
        Column("settled", Instant),
        Column("text", Text, nullable=False),
        Index("payloads_by_age", "settled"),
    )
    op.create_table(
        "chats",
        Column("namespace", Name, primary_key=True),
        Column("id", Name, primary_key=True),
        Column("project", Name, nullable=False),
        Column("trigger", Name, nullable=False),
        Column("title", Text, nullable=False),
        Column("created", Instant, nullable=False),
        Column("updated", Instant, nullable=False),
        Column("archived", Boolean, nullable=False),
        Index("chats_by_project", "namespace", "project", "updated", "id"),
        Index("chats_by_trigger", "namespace", "project", "trigger", "updated", "id", "archived"),
        Index("chats_by_state", "namespace", "project", "archived", "updated", "id"),
    )
