"""A stored campaign: its settings, provers, problems and strategies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, func, insert, select, update

from slicewise.app.store import schema
from slicewise.app.store.database import Database
from slicewise.app.store.records import ModeListing, ProblemRecord, ProverRecord, Setup, Totals
from slicewise.app.store.settings import Settings
from slicewise.optimizer.errors import NotFoundError
from slicewise.optimizer.values import Conjectures, Goal, Origin, Status, Strategy

# A row for each prover of each campaign, without the large columns.
_CAMPAIGNS = (
    select(*(column for column in schema.campaigns.c if column.name not in ("evaluation", "progress")))
    .add_columns(*(schema.provers.c[name].label(f"prover_{name}") for name in ("name", "key", "setup")))
    .join_from(schema.campaigns, schema.provers)
    .order_by(schema.campaigns.c.id, schema.provers.c.name)
)


def storable(text: str) -> str:
    """Removes NUL characters, which PostgreSQL cannot store."""
    return text.replace("\0", "")


def prover_row(prover: ProverRecord) -> dict[str, Any]:
    setup = asdict(prover)
    return {"name": setup.pop("name"), "key": setup.pop("key"), "setup": setup}


class Campaign:
    """A handle on a stored campaign. Its attributes are as they were when it was loaded; `current` reads anew."""

    def __init__(self, database: Database, rows: Sequence[Row[Any]]) -> None:
        row = rows[0]
        self.database = database
        self.provers = [ProverRecord.of(each.prover_name, each.prover_key, each.prover_setup) for each in rows]
        self.id: int = row.id
        self.name: str = row.name
        self.finished: bool = row.finished
        self.created: float = row.created
        self.wanted: str | None = row.wanted
        self.extension: float = row.extension  # train time that was added, and that no driver has yet taken up
        self.error: str | None = row.error
        self.setup = Setup(**row.setup)
        stored = Settings(**row.settings)
        conjectures = stored.conjectures and Conjectures(stored.conjectures)
        self.settings = replace(stored, goal=Goal(stored.goal), conjectures=conjectures)

    @classmethod
    def all(cls, database: Database, *conditions: ColumnElement[bool]) -> list["Campaign"]:
        """Returns the campaigns whose rows meet the conditions, oldest first."""
        with database.reading() as connection:
            rows = connection.execute(_CAMPAIGNS.where(*conditions)).all()
        return [cls(database, list(own)) for _, own in groupby(rows, key=lambda row: row.id)]

    @classmethod
    def named(cls, database: Database, name: str) -> "Campaign":
        for campaign in cls.all(database, schema.campaigns.c.name == name):
            return campaign
        names = ", ".join(campaign.name for campaign in cls.all(database)) or "none"
        raise NotFoundError(f"no campaign is named {name!r} in {database.label}; it has {names}")

    def prover_named(self, name: str) -> ProverRecord:
        return next(prover for prover in self.provers if prover.name == name)

    @property
    def only_prover(self) -> ProverRecord | None:
        """The prover, unless there are several."""
        return self.provers[0] if len(self.provers) == 1 else None

    def label(self, prover: str, name: str) -> str:
        """Returns the name of a prover's strategy or mode, made unique in the campaign."""
        return name if self.only_prover else f"{prover}:{name}"

    @property
    def keys(self) -> list[str | None]:
        return [prover.key for prover in self.provers]

    @property
    def grid(self) -> float:
        return max(prover.grid for prover in self.provers)

    @property
    def file_grid(self) -> float | None:
        """The grid of the prover's own schedule file, if one can hold the campaign's schedules."""
        return self.only_prover.file_grid if self.only_prover else None

    @property
    def shortest_budget(self) -> float:
        return self.only_prover.shortest_budget if self.only_prover else self.grid

    @property
    def is_live(self) -> bool:
        """Whether it has real provers. If not, its runs were imported or are replayed."""
        return self.provers[0].choice is not None

    @property
    def has_cuts(self) -> bool:
        """Whether strategies may choose their axioms."""
        return any(prover.cuts for prover in self.provers)

    @property
    def can_train(self) -> bool:
        return self.is_live or bool(self.settings.replay)

    def owns(self, table: Table) -> ColumnElement[bool]:
        """The SQL condition for this campaign's rows of a table."""
        return table.c.campaign_id == self.id

    def rows(self, table: Table, *conditions: ColumnElement[bool]) -> Sequence[Row[Any]]:
        query = select(table).where(self.owns(table), *conditions).order_by(*table.primary_key)
        with self.database.reading() as connection:
            return connection.execute(query).all()

    def change(self, **values: Any) -> None:
        """Writes columns of the campaign's row."""
        with self.database.writing() as connection:
            connection.execute(update(schema.campaigns).where(schema.campaigns.c.id == self.id).values(**values))

    def current(self, column: str) -> Any:
        """Reads a column of the campaign's row."""
        return self.database.scalar(select(schema.campaigns.c[column]).where(schema.campaigns.c.id == self.id))

    def growth(self) -> dict[str, Any] | None:
        """Returns how coverage grew with the runs, if that was worked out when training last ended."""
        return (self.current("progress") or {}).get("growth")

    def reopen(self, settings: Settings) -> None:
        """Marks the campaign as in training, with these settings and with its extension added to the train time.

        It forgets the held-out result, which was of the old schedule, and the soundness checks that were passed,
        which saw only the old runs.
        """
        settings = replace(settings, train_time=settings.train_time + self.extension)
        campaigns, checks = schema.campaigns, schema.soundness_checks
        values = {"settings": asdict(settings), "finished": False, "evaluation": None, "error": None}
        statement = update(campaigns).values(extension=campaigns.c.extension - self.extension, **values)
        with self.database.writing() as connection:
            connection.execute(statement.where(campaigns.c.id == self.id))
            connection.execute(delete(checks).where(self.owns(checks), checks.c.fault.is_(None)))
        self.settings = settings
        self.finished = False
        self.extension = 0.0

    def finish(self, evaluation: dict[str, Any] | None) -> None:
        self.change(finished=True, evaluation=evaluation)
        self.finished = True

    def change_prover(self, prover: ProverRecord, **columns: Any) -> None:
        """Replaces the stored prover of the same name, and writes any further columns of its row."""
        table = schema.provers
        statement = update(table).where(self.owns(table), table.c.name == prover.name)
        with self.database.writing() as connection:
            connection.execute(statement.values(**prover_row(prover), **columns))
        self.provers = [prover if known.name == prover.name else known for known in self.provers]

    @cached_property
    def listings(self) -> list[ModeListing]:
        """The slices of the provers' own modes, which are named by their `label`."""
        return [
            ModeListing.of(document, prover=row.name, name=self.label(row.name, document["name"]))
            for row in self.rows(schema.provers)
            for document in row.listings or ()
        ]

    @cached_property
    def problems(self) -> list[ProblemRecord]:
        return [
            ProblemRecord(
                row.id,
                row.name,
                row.family,
                row.held_out,
                row.features,
                row.path,
                row.digest,
                row.expected and Status(row.expected),
                row.shuffle,
            )
            for row in self.rows(schema.problems)
        ]

    @cached_property
    def training(self) -> list[ProblemRecord]:
        """The training problems, in the order of the run table's columns."""
        return [problem for problem in self.problems if not problem.held_out]

    @cached_property
    def held_out(self) -> list[ProblemRecord]:
        return [problem for problem in self.problems if problem.held_out]

    @cached_property
    def columns(self) -> dict[int, int]:
        """Each training problem's column in the run table, by its id."""
        return {problem.id: column for column, problem in enumerate(self.training)}

    def features_of(self, problem: ProblemRecord) -> dict[str, float | None]:
        return dict(zip(self.setup.feature_names, problem.features, strict=True))

    def problem_counts(self) -> Sequence[int]:
        """Returns the numbers of training and of held-out problems, without loading them."""
        table = schema.problems
        query = select(func.count().filter(~table.c.held_out), func.count().filter(table.c.held_out))
        with self.database.reading() as connection:
            return connection.execute(query.where(self.owns(table))).one()

    def strategies(self) -> list[Strategy]:
        """Returns the strategies in the order of their positions."""
        return [Strategy(row.name, row.options, Origin(row.origin), row.prover) for row in self.rows(schema.strategies)]

    def totals(self) -> Totals:
        tallies = self.rows(schema.tallies)
        own = {row.status: row.runs for row in tallies if not row.reused}
        seconds = sum(row.seconds for row in tallies if not row.reused)
        return Totals(sum(own.values()), seconds, sum(row.runs for row in tallies if row.reused), own)

    def run_count(self) -> int:
        return self.database.scalar(RUN_COUNT.where(self.owns(schema.tallies)))


RUN_COUNT = select(func.coalesce(func.sum(schema.tallies.c.runs), 0))


def open_campaign(url: str | None, name: str) -> Campaign:
    return Campaign.named(Database(url), name)


def insert_rows(connection: Connection, table: Table, campaign_id: int, rows: Iterable[Mapping[str, Any]]) -> None:
    if filled := [{"campaign_id": campaign_id, **row} for row in rows]:
        connection.execute(insert(table), filled)


def insert_strategies(connection: Connection, campaign_id: int, strategies: Iterable[Strategy], first: int = 0) -> None:
    rows = ({"position": position, **vars(strategy)} for position, strategy in enumerate(strategies, first))
    insert_rows(connection, schema.strategies, campaign_id, rows)
