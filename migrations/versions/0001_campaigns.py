"""Campaigns with their problems, strategies, runs and schedules."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _campaign() -> sa.Column[int]:
    return sa.Column("campaign_id", sa.Integer, sa.ForeignKey("campaigns.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "campaigns",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String, nullable=False, unique=True),
        sa.Column("prover_key", sa.String),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("setup", sa.JSON, nullable=False),
        sa.Column("finished", sa.Boolean, nullable=False),
        sa.Column("check_seconds", sa.Double, nullable=False),
        sa.Column("evaluation", sa.JSON),
    )
    op.create_table(
        "problems",
        _campaign(),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("family", sa.String, nullable=False),
        sa.Column("held_out", sa.Boolean, nullable=False),
        sa.Column("features", sa.JSON, nullable=False),
        sa.Column("path", sa.String),
        sa.Column("digest", sa.String),
        sa.Column("expected", sa.String),
        sa.Column("refusal", sa.String),
    )
    op.create_table(
        "strategies",
        _campaign(),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("origin", sa.String, nullable=False),
        sa.Column("checked", sa.Boolean, nullable=False),
        sa.Column("fault", sa.String),
    )
    op.create_table(
        "runs",
        _campaign(),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("problem", sa.Integer, nullable=False),
        sa.Column("strategy", sa.Integer, nullable=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("time_limit", sa.Double, nullable=False),
        sa.Column("detail", sa.String, nullable=False),
        sa.Column("reused", sa.Boolean, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "schedules",
        _campaign(),
        sa.Column("budget", sa.Double, primary_key=True),
        sa.Column("runs", sa.Integer, nullable=False),
        sa.Column("document", sa.JSON, nullable=False),
    )
