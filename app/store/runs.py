"""Reading and writing a campaign's runs. Rows name a problem by its id; `Runs` in memory name it by its column."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import repeat
from operator import add
from typing import Any

import numpy as np
from sqlalchemy import Connection, case, func, select

from slicewise.app.store import schema
from slicewise.app.store.backends import Backend
from slicewise.app.store.campaigns import RUN_COUNT, Campaign, insert_strategies, storable
from slicewise.app.store.database import Database
from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.runs.table import STATUSES, Runs
from slicewise.optimizer.values import Outcome, Strategy, Trial, Unit

_STATUS_NAMES = np.array([status.value for status in STATUSES], object)
_CHUNK = 100_000
_RUNS = schema.runs.c


@lru_cache(maxsize=1)
def _adding_tallies(backend: Backend) -> Any:
    """The statement takes longer to build than to run."""
    new = backend.insert(schema.tallies)
    sums = {name: schema.tallies.c[name] + new.excluded[name] for name in ("runs", "seconds")}
    return new.on_conflict_do_update(index_elements=schema.tallies.primary_key, set_=sums)


def _tally(database: Database, connection: Connection, campaign_id: int, runs: Runs, reused: bool, unit: Unit) -> None:
    counts = np.bincount(runs.status).tolist()
    seconds = np.bincount(runs.status, runs.seconds * (unit is Unit.SECONDS)).tolist()
    rows = [
        {"campaign_id": campaign_id, "reused": reused, "status": status.value, "runs": count, "seconds": total}
        for status, count, total in zip(STATUSES, counts, seconds, strict=False)
        if count
    ]
    connection.execute(_adding_tallies(database.backend), rows)


def _details(outcome: Outcome, unit: Unit) -> tuple[Any, ...]:
    axioms = None if outcome.axioms is None else json.dumps(outcome.axioms)
    return storable(outcome.detail), outcome.raw_seconds, outcome.host, unit.value, axioms, outcome.parsing or None


def insert_runs(
    database: Database,
    connection: Connection,
    campaign_id: int,
    runs: Runs,
    first: int,
    outcomes: Sequence[Outcome] = (),
    reused: bool = False,
    unit: Unit = Unit.SECONDS,
) -> None:
    """Stores runs under the numbers from `first` on. Numbers that are taken are skipped, so a retry changes nothing.

    Here `runs.problem` holds ids, and `runs.strategy` stored positions. `outcomes`, if given, has one for each run,
    with the details that `Runs` lacks. Runs without them are in seconds.
    """
    stored = connection.scalars(RUN_COUNT.where(schema.tallies.c.campaign_id == campaign_id)).one() - first
    count = len(runs.problem)
    if stored >= count:
        return
    extras: Iterator[tuple[Any, ...]] = repeat((reused, ""))
    if outcomes:
        extras = ((reused, *_details(outcome, unit)) for outcome in outcomes[stored:])
    columns = runs.problem, runs.strategy, _STATUS_NAMES[runs.status], runs.seconds, runs.limit
    for start in range(stored, count, _CHUNK):
        values = (column[start : start + _CHUNK].tolist() for column in columns)
        rows = zip(repeat(campaign_id), range(first + start, first + count), *values)
        database.backend.insert_many(connection, schema.runs, list(map(add, rows, extras)))
    costs = replace(runs, seconds=runs.seconds + [outcome.parsing for outcome in outcomes]) if outcomes else runs
    _tally(database, connection, campaign_id, costs.where(np.arange(count) >= stored), reused, unit)


def load_runs(campaign: Campaign, numbers: range | None = None, unit: Unit = Unit.SECONDS) -> Runs:
    """Returns the runs that were measured in `unit`: all of them, or those with these numbers."""
    status = case({status.value: index for index, status in enumerate(STATUSES)}, value=_RUNS.status)
    query = select(_RUNS.strategy, _RUNS.problem, status, _RUNS.cost, _RUNS.cost_limit)
    query = query.where(campaign.owns(schema.runs), _RUNS.unit == unit.value).order_by(_RUNS.number)
    if numbers is not None:
        query = query.where(_RUNS.number >= numbers.start, _RUNS.number < numbers.stop)
    record = np.dtype("i4,i4,i1,f8,f8")
    with campaign.database.reading() as connection:
        table = np.fromiter(map(tuple, connection.execute(query)), record)
    arrays: list[Any] = [table[name].copy() for name in record.names or ()]
    runs = Runs(campaign.strategies(), *arrays)
    return replace(runs, problem=np.searchsorted(list(campaign.columns), runs.problem).astype(np.int32))


def load_axioms(campaign: Campaign) -> Iterator[tuple[int, Strategy, list[str]]]:
    """Yields the problem's column, the strategy and the axioms of each run that has recorded some."""
    query = select(_RUNS.problem, _RUNS.strategy, _RUNS.axioms).where(campaign.owns(schema.runs))
    with campaign.database.reading() as connection:
        rows = connection.execute(query.where(_RUNS.axioms.is_not(None)).order_by(_RUNS.number)).all()
    strategies = campaign.strategies()
    yield from ((campaign.columns[problem], strategies[position], axioms) for problem, position, axioms in rows)


def first_solves(campaign: Campaign, banned: Sequence[int]) -> Floats:
    """Returns, in order, the prover time that had been spent when each problem was first solved.

    `banned` holds the positions of the strategies whose answers do not count.
    """
    cost = _RUNS.cost + func.coalesce(_RUNS.parsing, 0.0)
    spent = func.sum(case((_RUNS.reused, 0.0), else_=cost)).over(order_by=_RUNS.number).label("spent")
    own = campaign.owns(schema.runs), _RUNS.unit == Unit.SECONDS.value
    timed = select(_RUNS.problem, _RUNS.strategy, _RUNS.status, spent).where(*own).subquery()
    solving = timed.c.status.in_(sorted(campaign.settings.goal.statuses)), timed.c.strategy.not_in(banned)
    query = select(func.min(timed.c.spent)).where(*solving).group_by(timed.c.problem)
    with campaign.database.reading() as connection:
        return np.sort(connection.scalars(query).all())


class RunLog:
    """Appends runs whose costs and limits are in `unit`. Only the process that drives the campaign may hold one."""

    def __init__(self, campaign: Campaign, unit: Unit = Unit.SECONDS) -> None:
        self._campaign = campaign
        self._unit = unit
        self._positions = {strategy: position for position, strategy in enumerate(campaign.strategies())}
        self._problem_ids = np.array(list(campaign.columns))
        self._count = campaign.run_count()

    def append(self, results: Sequence[tuple[Trial, Outcome]]) -> None:
        """The runs are committed when this returns."""
        campaign = self._campaign
        batch = Runs.of(results)
        first_new = len(self._positions)
        new = [strategy for strategy in dict.fromkeys(batch.strategies) if strategy not in self._positions]
        self._positions |= {strategy: position for position, strategy in enumerate(new, first_new)}
        positions = np.array([self._positions[strategy] for strategy in batch.strategies])
        stored = replace(batch, strategy=positions, problem=self._problem_ids[batch.problem])
        outcomes = [outcome for _, outcome in results]
        with campaign.database.writing() as connection:
            insert_strategies(connection, campaign.id, new, first_new)
            insert_runs(campaign.database, connection, campaign.id, stored, self._count, outcomes, unit=self._unit)
        self._count += len(results)
