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


def _drop_what_must_be_rebuilt() -> None:
    """A fallback for another budget will begin with a shorter schedule, and a prover's selector will be checked."""
    campaigns = sa.table("campaigns", sa.column("id"), sa.column("settings", sa.JSON))
    stored = sa.table("deliveries", *map(sa.column, ("campaign_id", "kind", "budget")), sa.column("document", sa.JSON))
    query = sa.select(stored, campaigns.c.settings).join(campaigns, campaigns.c.id == stored.c.campaign_id)
    for row in op.get_bind().execute(query).all():
        key = stored.c.campaign_id == row.campaign_id, stored.c.kind == row.kind, stored.c.budget == row.budget
        fallback = row.document.get("learned") is False and row.budget != row.settings["budget"]
        if fallback or ("strategies" in row.document and row.settings.get("prover")):
            op.execute(stored.delete().where(*key))
        elif "learned" in row.document and not row.settings.get("prover"):  # recorded runs need no controls
            op.get_bind().execute(stored.update().where(*key).values(document=row.document | {"checked": True}))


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
    _drop_what_must_be_rebuilt()
