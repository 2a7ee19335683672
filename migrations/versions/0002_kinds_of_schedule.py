"""Schedules for other objectives and core counts, stored selectors, and shuffled copies of problems."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("problems", sa.Column("shuffle", sa.Integer, nullable=False, server_default="0"))
    op.create_table(
        "deliveries",
        sa.Column("campaign_id", sa.Integer, sa.ForeignKey("campaigns.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("kind", sa.String, primary_key=True),
        sa.Column("budget", sa.Double, primary_key=True),
        sa.Column("runs", sa.Integer, nullable=False),
        sa.Column("document", sa.JSON, nullable=False),
        sa.Column("arrays", sa.LargeBinary),
    )
    op.execute(
        "INSERT INTO deliveries (campaign_id, kind, budget, runs, document) "
        "SELECT campaign_id, 'coverage on 1', budget, runs, document FROM schedules"
    )
    op.drop_table("schedules")
