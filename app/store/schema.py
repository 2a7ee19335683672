"""The tables. A change here needs a migration, and `REVISION` must name the newest one."""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, LargeBinary, MetaData, String, Table

REVISION = "0006"

metadata = MetaData()


def _campaign_table(name: str, *columns: Column[Any], **options: Any) -> Table:
    """A table whose rows belong to a campaign, and are deleted with it."""
    owner = Column[int]("campaign_id", ForeignKey("campaigns.id", ondelete="CASCADE"), primary_key=True)
    return Table(name, metadata, owner, *columns, **options)


campaigns = Table(
    "campaigns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", String, nullable=False, unique=True),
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
)

provers = _campaign_table(
    "provers",
    Column("name", String, primary_key=True),
    Column("key", String),
    Column("setup", JSON, nullable=False),  # the other fields of `ProverRecord`
    Column("listings", JSON),  # apart, since they are large and rarely read
)

problems = _campaign_table(
    "problems",
    Column("id", Integer, primary_key=True),
    Column("name", String, nullable=False),
    Column("family", String, nullable=False),
    Column("held_out", Boolean, nullable=False),
    Column("features", JSON, nullable=False),
    Column("path", String),
    Column("digest", String),
    Column("expected", String),
    Column("shuffle", Integer, nullable=False, server_default="0"),
)

refusals = _campaign_table(
    "refusals",
    Column("prover", String, primary_key=True),
    Column("problem", Integer, primary_key=True),
    Column("message", String, nullable=False),
)

strategies = _campaign_table(
    "strategies",
    Column("position", Integer, primary_key=True),
    Column("prover", String, nullable=False, server_default=""),
    Column("name", String, nullable=False),
    Column("options", JSON, nullable=False),
    Column("origin", String, nullable=False),
)

# Keyed by name and not by position, since the slices of a prover's modes are checked too.
soundness_checks = _campaign_table(
    "soundness_checks",
    Column("prover", String, primary_key=True),
    Column("digest", String, primary_key=True),  # of the name, which may be too long for an index
    Column("name", String, nullable=False),
    Column("fault", String),
    Column("unconfirmed", JSON, nullable=False),
)

runs = _campaign_table(
    "runs",
    Column("number", Integer, primary_key=True),
    Column("problem", Integer, nullable=False),  # its id
    Column("strategy", Integer, nullable=False),  # its position
    Column("status", String, nullable=False),
    Column("cost", Double, nullable=False),
    Column("cost_limit", Double, nullable=False),
    Column("reused", Boolean, nullable=False),
    Column("detail", String, nullable=False),
    Column("raw_cost", Double),
    Column("host", String),
    Column("unit", String, nullable=False, server_default="seconds"),  # of the three costs
    Column("axioms", JSON(none_as_null=True)),
    Column("parsing", Double),  # further seconds, where the problem was parsed for this run and those after it
    sqlite_with_rowid=False,
)

# Sums over `runs`, updated in the same transactions.
tallies = _campaign_table(
    "tallies",
    Column("reused", Boolean, primary_key=True),
    Column("status", String, primary_key=True),
    Column("runs", Integer, nullable=False),
    Column("seconds", Double, nullable=False),
)

# Schedules and other results that are costly to build from the runs.
cache = _campaign_table(
    "cache",
    Column("kind", String, primary_key=True),
    Column("budget", Double, primary_key=True),
    Column("runs", Integer, nullable=False),  # how many the campaign had when this was built
    Column("document", JSON, nullable=False),
    Column("arrays", LargeBinary),  # a NumPy .npz file of named arrays
    Column("arrays_version", Integer),
)
