"""The time of parsing, apart from that of the runs that share it, and slices finer than Vampire's own."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("runs", sa.Column("parsing", sa.Double))
    metadata = sa.MetaData()
    metadata.reflect(connection := op.get_bind(), only=["provers", "cache"])
    provers, cache = metadata.tables["provers"], metadata.tables["cache"]
    for row in connection.execute(provers.select()).all():
        if (row.setup.get("choice") or {}).get("prover") != "vampire":
            continue
        own = provers.c.campaign_id == row.campaign_id, provers.c.name == row.name
        connection.execute(provers.update().where(*own).values(setup=row.setup | {"grid": 0.01, "file_grid": 0.1}))
        # A stored schedule fits both grids, so it serves for both until there are new runs.
        stored = cache.select().where(cache.c.campaign_id == row.campaign_id, cache.c.kind.like("% on %"))
        for entry in connection.execute(stored).mappings().all():
            connection.execute(cache.insert().values({**entry, "kind": f"{entry['kind']} in a file"}))
