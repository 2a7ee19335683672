"""Reading and writing one campaign."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, func, insert, select, update

from slicewise.app.store import schema
from slicewise.app.store.database import Database
from slicewise.app.store.records import Check, IncumbentRecord, ModeListing, ProblemRecord, Setup, Totals
from slicewise.app.store.settings import Settings
from slicewise.optimizer.errors import NotFoundError
from slicewise.optimizer.values import Conjectures, Goal, Origin, Status, Strategy

Document = dict[str, Any]
_HEADS = select(*(c for c in schema.campaigns.c if c.name not in ("evaluation", "progress", "listings"))).order_by(
    schema.campaigns.c.id
)


def storable(text: str) -> str:
    """PostgreSQL holds no NUL."""
    return text.replace("\0", "")


class Campaign:
    """A handle on a stored campaign. Settings are as they were when it was loaded."""

    def __init__(self, database: Database, row: Row[Any]) -> None:
        self.database = database
        self.id: int = row.id
        self.name: str = row.name
        self.prover_key: str | None = row.prover_key
        self.finished: bool = row.finished
        self.created: float = row.created
        self.wanted: str | None = row.wanted
        self.extension: float = row.extension  # train time that was added, and that no driver has yet taken up
        self.error: str | None = row.error
        conjectures = (meaning := row.settings.get("conjectures")) and Conjectures(meaning)
        self.settings = Settings(**{**row.settings, "goal": Goal(row.settings["goal"]), "conjectures": conjectures})
        incumbents = [IncumbentRecord(**entry) for entry in row.setup["incumbents"]]
        self.setup = Setup(**{**row.setup, "incumbents": incumbents})

    @classmethod
    def all(cls, database: Database, *conditions: ColumnElement[bool]) -> list["Campaign"]:
        with database.reading() as connection:
            rows = connection.execute(_HEADS.where(*conditions))
            return [cls(database, row) for row in rows]

    @classmethod
    def named(cls, database: Database, name: str) -> "Campaign":
        for campaign in cls.all(database, schema.campaigns.c.name == name):
            return campaign
        names = ", ".join(campaign.name for campaign in cls.all(database)) or "none"
        raise NotFoundError(f"no campaign is named {name!r} in {database.label}; it has {names}")

    def owns(self, table: Table) -> ColumnElement[bool]:
        return table.c.campaign_id == self.id

    def _rows(self, table: Table, *conditions: ColumnElement[bool]) -> Sequence[Row[Any]]:
        with self.database.reading() as connection:
            return connection.execute(
                select(table).where(self.owns(table), *conditions).order_by(*table.primary_key)
            ).all()

    def _update(self, connection: Connection, **values: Any) -> None:
        connection.execute(update(schema.campaigns).where(schema.campaigns.c.id == self.id).values(**values))

    def change(self, **values: Any) -> None:
        with self.database.writing() as connection:
            self._update(connection, **values)

    def current(self, name: str) -> Any:
        with self.database.reading() as connection:
            return connection.scalar(select(schema.campaigns.c[name]).where(schema.campaigns.c.id == self.id))

    def reopen(self, settings: Settings) -> None:
        """Marks it as in training, and takes up its extension.

        The held-out result belonged to the old schedule, and the checks that were passed saw only the old runs.
        """
        settings, columns = replace(settings, train_time=settings.train_time + self.extension), schema.campaigns.c
        left = columns.extension - self.extension
        with self.database.writing() as connection:
            self._update(
                connection, settings=asdict(settings), extension=left, finished=False, evaluation=None, error=None
            )
            connection.execute(delete(schema.checks).where(self.owns(schema.checks), schema.checks.c.fault.is_(None)))
        self.settings, self.finished, self.extension = settings, False, 0.0

    def finish(self, evaluation: Document | None) -> None:
        self.change(finished=True, evaluation=evaluation)
        self.finished = True

    def evaluation(self) -> Document | None:
        return self.current("evaluation")

    def check_seconds(self) -> float:
        return float(self.current("check_seconds"))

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

    def problem_counts(self) -> tuple[int, int]:
        """Those that train, and those that are held out."""
        table = schema.problems
        query = select(func.count(), func.count().filter(table.c.held_out)).where(self.owns(table))
        with self.database.reading() as connection:
            total, held_out = connection.execute(query).one()
        return total - held_out, held_out

    def refusals(self) -> dict[int, str]:
        return {
            row.position: row.refusal for row in self._rows(schema.problems, schema.problems.c.refusal.is_not(None))
        }

    def refuse(self, problem: int, message: str | None) -> None:
        """None takes a refusal back."""
        table = schema.problems
        with self.database.writing() as connection:
            connection.execute(
                update(table)
                .where(self.owns(table), table.c.position == problem)
                .values(refusal=message and storable(message))
            )

    def strategies(self) -> list[Strategy]:
        return [Strategy(row.name, row.options, Origin(row.origin)) for row in self._rows(schema.strategies)]

    @cached_property
    def listings(self) -> list[ModeListing]:
        return [ModeListing.of(document) for document in self.current("listings") or ()]

    def checks(self) -> dict[str, Check]:
        """By the strategy's name."""
        return {row.name: Check(row.fault, row.unconfirmed) for row in self._rows(schema.checks)}

    def fault_count(self) -> int:
        query = select(func.count(schema.checks.c.fault)).where(self.owns(schema.checks))
        with self.database.reading() as connection:
            return int(connection.scalar(query) or 0)

    def _drop_deliveries_with(self, connection: Connection, name: str) -> None:
        """Also those that call a portfolio, which may have it among its slices."""
        table = schema.deliveries
        for row in connection.execute(
            select(table.c.kind, table.c.budget, table.c.document).where(self.owns(table))
        ).all():
            schedule = row.document.get("schedule", {})
            strategies = [part["strategy"] for part in schedule.get("slices", ())] + row.document.get("strategies", [])
            if schedule.get("portfolio") or any(strategy["name"] == name for strategy in strategies):
                connection.execute(
                    delete(table).where(self.owns(table), table.c.kind == row.kind, table.c.budget == row.budget)
                )

    def record_checks(self, checks: Mapping[str, Check], seconds: float) -> None:
        if not self.database.writable:  # the next command checks them again
            return
        with self.database.writing() as connection:
            for name, check in checks.items():
                values = {"fault": check.fault and storable(check.fault), "unconfirmed": list(check.unconfirmed)}
                key = {"campaign_id": self.id, "digest": hashlib.sha256(name.encode(errors="replace")).hexdigest()}
                new = self.database.backend.insert(schema.checks).values(name=name, **key, **values)
                passed = schema.checks.c.fault.is_(None)  # another process's pass never lifts a ban
                connection.execute(new.on_conflict_do_update(index_elements=list(key), set_=values, where=passed))
                if check.fault:
                    self._drop_deliveries_with(connection, name)
            self._update(connection, check_seconds=schema.campaigns.c.check_seconds + seconds)

    def totals(self) -> Totals:
        tallies = self._rows(schema.tallies)
        own = {row.status: row.runs for row in tallies if not row.reused}
        seconds = sum(row.seconds for row in tallies if not row.reused)
        return Totals(sum(own.values()), seconds, sum(row.runs for row in tallies if row.reused), own)

    def run_count(self) -> int:
        with self.database.reading() as connection:
            return count_runs(connection, self.id)

    def stored_versions(self, kind: str) -> dict[float, int]:
        """By budget, the number of runs that each stored delivery of this kind rests on."""
        table = schema.deliveries
        with self.database.reading() as connection:
            query = select(table.c.budget, table.c.runs).where(self.owns(table), table.c.kind == kind)
            return {row.budget: row.runs for row in connection.execute(query)}

    def stored_schedule(self, budget: float, kind: str, even_stale: bool = False) -> Row[Any] | None:
        """Its `document`, `arrays` and `runs`, unless runs were added since it was built."""
        table = schema.deliveries
        fresh = [] if even_stale else [table.c.runs == self.run_count()]
        rows = self._rows(table, table.c.kind == kind, table.c.budget == budget, *fresh)
        return rows[0] if rows else None

    def store_schedule(
        self, budget: float, kind: str, runs: int, document: Document, arrays: bytes | None = None
    ) -> None:
        if not self.database.writable:  # the next command builds it again
            return
        values = {"runs": runs, "document": document, "arrays": arrays}
        statement = self.database.backend.insert(schema.deliveries).values(
            campaign_id=self.id, kind=kind, budget=budget, **values
        )
        same = schema.campaigns.c.id == self.id, schema.campaigns.c.created == self.created
        with self.database.writing() as connection:
            if not connection.scalar(select(func.count()).where(*same)):  # SQLite gives its number to the next one
                raise NotFoundError(f"campaign {self.name} was deleted")
            connection.execute(
                statement.on_conflict_do_update(index_elements=schema.deliveries.primary_key, set_=values)
            )


def count_runs(connection: Connection, campaign_id: int) -> int:
    tallies = schema.tallies.c
    return int(connection.scalar(select(func.sum(tallies.runs)).where(tallies.campaign_id == campaign_id)) or 0)


def count_all_runs(database: Database) -> int:
    with database.reading() as connection:
        return int(connection.scalar(select(func.sum(schema.tallies.c.runs))) or 0)


def insert_rows(connection: Connection, table: Table, campaign_id: int, rows: Iterable[Mapping[str, Any]]) -> None:
    if filled := [{"campaign_id": campaign_id, **row} for row in rows]:
        connection.execute(insert(table), filled)


def insert_strategies(connection: Connection, campaign_id: int, strategies: Iterable[Strategy], first: int = 0) -> None:
    rows = (
        {"position": position, "name": s.name, "options": dict(s.options), "origin": s.origin}
        for position, s in enumerate(strategies, first)
    )
    insert_rows(connection, schema.strategies, campaign_id, rows)
