"""Soundness checks in a table of their own, and the slices of the prover's portfolios."""

import hashlib

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _move_faults(checks: sa.Table) -> None:
    """A pass is not carried over, since the check now asks more."""
    faults = op.get_bind().execute(sa.text("SELECT campaign_id, name, fault FROM strategies WHERE fault IS NOT NULL"))
    rows = [
        {**row, "digest": hashlib.sha256(row["name"].encode(errors="replace")).hexdigest(), "unconfirmed": []}
        for row in faults.mappings()
    ]
    op.bulk_insert(checks, rows)
    op.drop_column("strategies", "checked")
    op.drop_column("strategies", "fault")


def _drop_fallbacks_for_other_budgets() -> None:
    """They are built again when asked for, and then begin with the campaign's shorter schedule."""
    campaigns = sa.table("campaigns", sa.column("id"), sa.column("settings", sa.JSON))
    stored = sa.table("deliveries", *map(sa.column, ("campaign_id", "kind", "budget")), sa.column("document", sa.JSON))
    query = sa.select(stored, campaigns.c.settings).join(campaigns, campaigns.c.id == stored.c.campaign_id)
    for row in op.get_bind().execute(query).all():
        if row.document.get("learned") is False and row.budget != row.settings["budget"]:
            key = stored.c.campaign_id == row.campaign_id, stored.c.kind == row.kind, stored.c.budget == row.budget
            op.execute(stored.delete().where(*key))


def upgrade() -> None:
    op.add_column("campaigns", sa.Column("listings", sa.JSON))
    checks = op.create_table(
        "checks",
        sa.Column("campaign_id", sa.Integer, sa.ForeignKey("campaigns.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("fault", sa.String),
        sa.Column("unconfirmed", sa.JSON, nullable=False),
    )
    _move_faults(checks)
    _drop_fallbacks_for_other_budgets()
