"""The tables. A change here needs a migration, and `REVISION` must name the newest one."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, LargeBinary, MetaData, String, Table

REVISION = "0004"
metadata = MetaData()


def _campaign() -> Column[int]:
    return Column("campaign_id", ForeignKey("campaigns.id", ondelete="CASCADE"), primary_key=True)


campaigns = Table(
    "campaigns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", String, nullable=False, unique=True),
    Column("prover_key", String),
    Column("settings", JSON, nullable=False),
    Column("setup", JSON, nullable=False),
    Column("finished", Boolean, nullable=False),
    Column("check_seconds", Double, nullable=False),
    Column("evaluation", JSON),
    Column("created", Double, nullable=False, server_default="0"),
    Column("wanted", String),
    Column("extension", Double, nullable=False, server_default="0"),
    Column("error", String),
    Column("progress", JSON),
    Column("listings", JSON),
)

problems = Table(
    "problems",
    metadata,
    _campaign(),
    Column("position", Integer, primary_key=True),
    Column("name", String, nullable=False),
    Column("family", String, nullable=False),
    Column("held_out", Boolean, nullable=False),
    Column("features", JSON, nullable=False),
    Column("path", String),
    Column("digest", String),
    Column("expected", String),
    Column("refusal", String),
    Column("shuffle", Integer, nullable=False, server_default="0"),
)

strategies = Table(
    "strategies",
    metadata,
    _campaign(),
    Column("position", Integer, primary_key=True),
    Column("name", String, nullable=False),
    Column("options", JSON, nullable=False),
    Column("origin", String, nullable=False),
)

# The soundness checks of strategies, which need not be among the campaign's own: a portfolio's slices have them too.
checks = Table(
    "checks",
    metadata,
    _campaign(),
    Column("digest", String, primary_key=True),  # of the name, which may be too long for an index
    Column("name", String, nullable=False),
    Column("fault", String),
    Column("unconfirmed", JSON, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    _campaign(),
    Column("number", Integer, primary_key=True),
    Column("problem", Integer, nullable=False),
    Column("strategy", Integer, nullable=False),
    Column("status", String, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("time_limit", Double, nullable=False),
    Column("detail", String, nullable=False),
    Column("reused", Boolean, nullable=False),
    Column("raw_seconds", Double),
    Column("host", String),
    sqlite_with_rowid=False,
)

# Sums over `runs`, kept in the same transactions.
tallies = Table(
    "tallies",
    metadata,
    _campaign(),
    Column("reused", Boolean, primary_key=True),
    Column("status", String, primary_key=True),
    Column("runs", Integer, nullable=False),
    Column("seconds", Double, nullable=False),
)

deliveries = Table(
    "deliveries",
    metadata,
    _campaign(),
    Column("kind", String, primary_key=True),
    Column("budget", Double, primary_key=True),
    Column("runs", Integer, nullable=False),
    Column("document", JSON, nullable=False),
    Column("arrays", LargeBinary),
)
