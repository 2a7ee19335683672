"""What a server and its workers need: orders, progress, running totals, and where each run was made."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("campaigns", sa.Column("created", sa.Double, nullable=False, server_default="0"))
    op.add_column("campaigns", sa.Column("wanted", sa.String))
    op.add_column("campaigns", sa.Column("extension", sa.Double, nullable=False, server_default="0"))
    op.add_column("campaigns", sa.Column("error", sa.String))
    op.add_column("campaigns", sa.Column("progress", sa.JSON))
    op.add_column("runs", sa.Column("raw_seconds", sa.Double))
    op.add_column("runs", sa.Column("host", sa.String))
    op.create_table(
        "tallies",
        sa.Column("campaign_id", sa.Integer, sa.ForeignKey("campaigns.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("reused", sa.Boolean, primary_key=True),
        sa.Column("status", sa.String, primary_key=True),
        sa.Column("runs", sa.Integer, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
    )
    op.execute(
        "INSERT INTO tallies SELECT campaign_id, reused, status, count(*), sum(seconds) FROM runs "
        "GROUP BY campaign_id, reused, status"
    )
