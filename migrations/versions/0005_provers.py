"""Provers in a table of their own, ids for problems, units and axioms for runs, and versions for stored arrays."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_CHOICE = ("prover", "binary", "fix", "forbid", "space")
_SETUP = ("grid", "shortest_budget", "needs", "starters", "incumbents", "portfolio", "calibration", "processor")
_RENAMED = (
    ("problems", "position", "id"),
    ("runs", "seconds", "cost"),
    ("runs", "time_limit", "cost_limit"),
    ("runs", "raw_seconds", "raw_cost"),
)


def _create(name: str, *columns: Any) -> None:
    owner = sa.Column("campaign_id", sa.Integer, sa.ForeignKey("campaigns.id", ondelete="CASCADE"), primary_key=True)
    op.create_table(name, owner, *columns)


def _add_tables_and_columns() -> None:
    _create(
        "provers",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("key", sa.String),
        sa.Column("setup", sa.JSON, nullable=False),
        sa.Column("listings", sa.JSON),
    )
    _create(
        "refusals",
        sa.Column("prover", sa.String, primary_key=True),
        sa.Column("problem", sa.Integer, primary_key=True),
        sa.Column("message", sa.String, nullable=False),
    )
    _create(
        "soundness_checks",
        sa.Column("prover", sa.String, primary_key=True),
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("fault", sa.String),
        sa.Column("unconfirmed", sa.JSON, nullable=False),
    )
    for table, old, new in _RENAMED:
        op.execute(f'ALTER TABLE {table} RENAME COLUMN "{old}" TO {new}')
    op.rename_table("deliveries", "cache")
    op.add_column("cache", sa.Column("arrays_version", sa.Integer))
    op.add_column("strategies", sa.Column("prover", sa.String, nullable=False, server_default=""))
    op.add_column("runs", sa.Column("unit", sa.String, nullable=False, server_default="seconds"))
    op.add_column("runs", sa.Column("axioms", sa.JSON))


def _converted_schedule(document: dict[str, Any], prover: str) -> dict[str, Any]:
    """The strategies move to a list of their own, in which the slices give their places."""
    schedule = document["schedule"]
    limits = document.pop("longest_limits", {})
    strategies = {}
    for part in schedule["slices"]:
        strategy = part["strategy"]
        longest = limits.get(strategy["name"], 0 if part["extrapolated"] else part["seconds"])
        strategies[strategy["name"]] = {**strategy, "prover": prover, "longest_limit": longest}
        part["strategy"] = list(strategies).index(strategy["name"])
    return {"mode": schedule.get("portfolio"), **document, "strategies": list(strategies.values())}


def _convert_campaign(tables: Any, row: Any) -> None:
    campaigns, problems, cache = tables["campaigns"], tables["problems"], tables["cache"]
    execute = op.get_bind().execute
    settings, setup = row.settings, row.setup
    choice = {key: settings.pop(key) for key in _CHOICE if key in settings}
    own = {key: setup.pop(key) for key in _SETUP if key in setup} | {"choice": choice if choice.get("prover") else None}
    name = Path(choice.get("prover") or "").stem
    execute(tables["provers"].insert().values((row.id, name, row.prover_key, own, row.listings)))

    # The share that was asked for was not stored, so the share that was reached stands in for it.
    originals = problems.c.campaign_id == row.id, problems.c.shuffle == 0
    setup["holdout"] = float(
        execute(sa.select(sa.func.avg(problems.c.held_out.cast(sa.Integer))).where(*originals)).scalar_one()
    )
    execute(campaigns.update().where(campaigns.c.id == row.id).values(settings=settings, setup=setup))

    for entry in execute(sa.select(cache).where(cache.c.campaign_id == row.id)).all():
        if "schedule" in entry.document:
            key = cache.c.campaign_id == row.id, cache.c.kind == entry.kind, cache.c.budget == entry.budget
            execute(cache.update().where(*key).values(document=_converted_schedule(entry.document, name)))


def upgrade() -> None:
    _add_tables_and_columns()
    op.execute("DELETE FROM cache WHERE kind LIKE 'selector%'")  # they are rebuilt from the runs
    metadata = sa.MetaData()
    metadata.reflect(op.get_bind())
    for row in op.get_bind().execute(metadata.tables["campaigns"].select()).all():
        _convert_campaign(metadata.tables, row)
    op.execute("UPDATE strategies SET prover = (SELECT name FROM provers WHERE campaign_id = strategies.campaign_id)")
    op.execute(
        "INSERT INTO refusals SELECT campaign_id, provers.name, id, refusal "
        "FROM problems JOIN provers USING (campaign_id) WHERE refusal IS NOT NULL"
    )
    op.execute(
        "INSERT INTO soundness_checks SELECT campaign_id, provers.name, digest, checks.name, fault, unconfirmed "
        "FROM checks JOIN provers USING (campaign_id)"
    )
    op.drop_table("checks")
    for table, column in (("problems", "refusal"), ("campaigns", "prover_key"), ("campaigns", "listings")):
        op.drop_column(table, column)
