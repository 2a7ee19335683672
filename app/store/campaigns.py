"""Reading and writing one campaign."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, func, select, update
from sqlalchemy.dialects.sqlite import insert

from app.settings import Settings
from app.store import schema
from app.store.database import Database
from app.store.records import IncumbentRecord, ProblemRecord, Setup, Totals
from optimizer.errors import InputError
from optimizer.values import Goal, Origin, Status, Strategy

Document = dict[str, Any]


class Campaign:
    """A handle on a stored campaign. Settings are as they were when it was loaded."""

    def __init__(self, database: Database, row: Row[Any]) -> None:
        self.database = database
        self.id: int = row.id
        self.name: str = row.name
        self.prover_key: str | None = row.prover_key
        self.finished: bool = row.finished
        self.settings = Settings(**{**row.settings, "goal": Goal(row.settings["goal"])})
        incumbents = [IncumbentRecord(**entry) for entry in row.setup["incumbents"]]
        self.setup = Setup(**{**row.setup, "incumbents": incumbents})

    @classmethod
    def all(cls, database: Database, *conditions: ColumnElement[bool]) -> list["Campaign"]:
        with database.reading() as connection:
            rows = connection.execute(select(schema.campaigns).where(*conditions).order_by(schema.campaigns.c.id))
            return [cls(database, row) for row in rows]

    @classmethod
    def named(cls, database: Database, name: str) -> "Campaign":
        for campaign in cls.all(database, schema.campaigns.c.name == name):
            return campaign
        names = ", ".join(campaign.name for campaign in cls.all(database)) or "none"
        raise InputError(f"no campaign is named {name!r} in {database.path}; it has {names}")

    def owns(self, table: Table) -> ColumnElement[bool]:
        return table.c.campaign_id == self.id

    def _rows(self, table: Table, *conditions: ColumnElement[bool]) -> Sequence[Row[Any]]:
        with self.database.reading() as connection:
            return connection.execute(
                select(table).where(self.owns(table), *conditions).order_by(*table.primary_key)
            ).all()

    def _update(self, connection: Connection, **values: Any) -> None:
        connection.execute(update(schema.campaigns).where(schema.campaigns.c.id == self.id).values(**values))

    def _column(self, name: str) -> Any:
        with self.database.reading() as connection:
            return connection.scalar(select(schema.campaigns.c[name]).where(schema.campaigns.c.id == self.id))

    def reopen(self, settings: Settings) -> None:
        """Marks it as in training. The held-out result belonged to the schedule as it was."""
        with self.database.writing() as connection:
            self._update(connection, settings=asdict(settings), finished=False, evaluation=None)
        self.settings, self.finished = settings, False

    def finish(self, evaluation: Document | None) -> None:
        with self.database.writing() as connection:
            self._update(connection, finished=True, evaluation=evaluation)
        self.finished = True

    def evaluation(self) -> Document | None:
        return self._column("evaluation")

    def check_seconds(self) -> float:
        return float(self._column("check_seconds"))

    @cached_property
    def problems(self) -> list[ProblemRecord]:
        return [
            ProblemRecord(
                row.name,
                row.family,
                row.held_out,
                row.features,
                row.path,
                row.digest,
                row.expected and Status(row.expected),
                row.shuffle,
            )
            for row in self._rows(schema.problems)
        ]

    @cached_property
    def training(self) -> list[ProblemRecord]:
        return [problem for problem in self.problems if not problem.held_out]

    def refusals(self) -> dict[int, str]:
        return {
            row.position: row.refusal for row in self._rows(schema.problems, schema.problems.c.refusal.is_not(None))
        }

    def refuse(self, problem: int, message: str) -> None:
        table = schema.problems
        with self.database.writing() as connection:
            connection.execute(
                update(table).where(self.owns(table), table.c.position == problem).values(refusal=message)
            )

    def strategies(self) -> list[Strategy]:
        return [Strategy(row.name, row.options, Origin(row.origin)) for row in self._rows(schema.strategies)]

    def checks(self) -> dict[str, str | None]:
        """The names of the strategies that were tried on the bundled problems, each with its fault if it has one."""
        return {row.name: row.fault for row in self._rows(schema.strategies, schema.strategies.c.checked.is_(True))}

    def record_check(self, strategy: Strategy, fault: str | None, seconds: float) -> None:
        table = schema.strategies
        with self.database.writing() as connection:
            chosen = update(table).where(self.owns(table), table.c.name == strategy.name)
            connection.execute(chosen.values(checked=True, fault=fault))
            self._update(connection, check_seconds=schema.campaigns.c.check_seconds + seconds)

    def totals(self) -> Totals:
        runs = schema.runs.c
        query = select(runs.reused, runs.status, func.count(), func.sum(runs.seconds)).where(self.owns(schema.runs))
        with self.database.reading() as connection:
            groups = connection.execute(query.group_by(runs.reused, runs.status)).all()
        own = Counter({status: count for reused, status, count, _ in groups if not reused})
        seconds = sum(seconds for reused, _, _, seconds in groups if not reused)
        return Totals(own.total(), seconds, sum(count for reused, _, count, _ in groups if reused), dict(own))

    def run_count(self) -> int:
        with self.database.reading() as connection:
            last = connection.scalar(select(func.max(schema.runs.c.number)).where(self.owns(schema.runs)))
        return 0 if last is None else int(last) + 1

    def stored_schedule(self, budget: float, kind: str) -> Row[Any] | None:
        """Its `document` and `arrays`, unless runs were added since it was built."""
        table = schema.deliveries
        rows = self._rows(table, table.c.kind == kind, table.c.budget == budget, table.c.runs == self.run_count())
        return rows[0] if rows else None

    def store_schedule(
        self, budget: float, kind: str, runs: int, document: Document, arrays: bytes | None = None
    ) -> None:
        values = {"runs": runs, "document": document, "arrays": arrays}
        statement = insert(schema.deliveries).values(campaign_id=self.id, kind=kind, budget=budget, **values)
        with self.database.writing() as connection:
            connection.execute(
                statement.on_conflict_do_update(index_elements=schema.deliveries.primary_key, set_=values)
            )


def insert_rows(connection: Connection, table: Table, campaign_id: int, rows: Iterable[Mapping[str, Any]]) -> None:
    if filled := [{"campaign_id": campaign_id, **row} for row in rows]:
        connection.execute(insert(table).on_conflict_do_nothing(), filled)


def insert_strategies(connection: Connection, campaign_id: int, strategies: Iterable[Strategy], first: int = 0) -> None:
    rows = (
        {"position": position, "name": s.name, "options": dict(s.options), "origin": s.origin, "checked": False}
        for position, s in enumerate(strategies, first)
    )
    insert_rows(connection, schema.strategies, campaign_id, rows)
