"""A campaign's runs, in and out of the store."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import add
from typing import Any

import numpy as np
from sqlalchemy import Connection, case, func, select

from slicewise.app.store import schema
from slicewise.app.store.campaigns import Campaign, count_runs, insert_strategies, storable
from slicewise.app.store.database import Database
from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.runs.table import STATUSES, Runs
from slicewise.optimizer.values import Outcome, Status, Strategy, Trial

_STATUS_NAMES = np.array([status.value for status in STATUSES], object)
_CHUNK = 100_000


def _tally(database: Database, connection: Connection, campaign_id: int, runs: Runs, reused: bool) -> None:
    counts, seconds, columns = np.bincount(runs.status), np.bincount(runs.status, runs.seconds), schema.tallies.c
    new = database.backend.insert(schema.tallies)
    sums = {"runs": columns.runs + new.excluded.runs, "seconds": columns.seconds + new.excluded.seconds}
    rows = [
        {"campaign_id": campaign_id, "reused": reused, "status": STATUSES[index].value, "runs": count, "seconds": total}
        for index, (count, total) in enumerate(zip(counts.tolist(), seconds.tolist(), strict=True))
        if count
    ]
    connection.execute(new.on_conflict_do_update(index_elements=schema.tallies.primary_key, set_=sums), rows)


def insert_runs(
    database: Database,
    connection: Connection,
    campaign_id: int,
    runs: Runs,
    first: int,
    outcomes: Sequence[Outcome] = (),
    reused: bool = False,
) -> None:
    """`runs.strategy` holds stored positions. A run whose number is taken is ignored, so a retry changes nothing."""
    stored, count = count_runs(connection, campaign_id) - first, len(runs.problem)
    if stored >= count:
        return
    extras: Iterator[tuple[Any, ...]] = repeat(("", reused, None, None))
    if outcomes:
        extras = ((storable(made.detail), reused, made.raw_seconds, made.host) for made in outcomes[stored:])
    for start in range(stored, count, _CHUNK):
        part = slice(start, start + _CHUNK)
        arrays = (
            runs.problem[part],
            runs.strategy[part],
            _STATUS_NAMES[runs.status[part]],
            runs.seconds[part],
            runs.limit[part],
        )
        numbers = range(first + start, first + start + len(arrays[0]))
        rows = zip(repeat(campaign_id), numbers, *(array.tolist() for array in arrays))
        database.backend.insert_many(connection, schema.runs, map(add, rows, extras))
    _tally(database, connection, campaign_id, runs.where(np.arange(count) >= stored), reused)


def load_runs(campaign: Campaign, first: int = 0) -> Runs:
    columns = schema.runs.c
    status = case({status.value: index for index, status in enumerate(STATUSES)}, value=columns.status)
    query = select(columns.strategy, columns.problem, status, columns.seconds, columns.time_limit)
    record = np.dtype("i4,i4,i1,f8,f8")
    with campaign.database.reading() as connection:
        rows = connection.execute(
            query.where(campaign.owns(schema.runs), columns.number >= first).order_by(columns.number)
        )
        table = np.fromiter(map(tuple, rows), record)
    arrays: list[Any] = [table[name].copy() for name in record.names or ()]
    return Runs(campaign.strategies(), *arrays)


def first_solves(campaign: Campaign, banned: Sequence[int]) -> Floats:
    """The prover time that was spent when each problem was first solved, in order. `banned` holds positions."""
    columns = schema.runs.c
    spent = func.sum(case((columns.reused, 0.0), else_=columns.seconds)).over(order_by=columns.number).label("spent")
    timed = (
        select(columns.problem, columns.strategy, columns.status, spent).where(campaign.owns(schema.runs)).subquery()
    )
    solving = timed.c.status.in_(sorted(campaign.settings.goal.statuses)), timed.c.strategy.not_in(banned)
    with campaign.database.reading() as connection:
        return np.sort(
            connection.scalars(select(func.min(timed.c.spent)).where(*solving).group_by(timed.c.problem)).all()
        )


def first_failures(campaign: Campaign) -> dict[str, str]:
    """The prover's message for the first error and the first crash."""
    columns, found, present = schema.runs.c, {}, campaign.totals().statuses
    with campaign.database.reading() as connection:
        for status in (status for status in (Status.ERROR, Status.CRASH) if status in present):
            query = select(columns.detail).where(
                campaign.owns(schema.runs), columns.status == status, columns.detail != ""
            )
            if detail := connection.scalar(query.order_by(columns.number).limit(1)):
                found[status.value] = detail
    return found


class RunLog:
    """Appends runs. Only the process that drives the campaign may hold one."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._positions = {strategy: position for position, strategy in enumerate(campaign.strategies())}
        self._count = campaign.run_count()

    def append(self, results: Sequence[tuple[Trial, Outcome]]) -> None:
        """The runs are durable when this returns."""
        first_new = len(self._positions)
        new: list[Strategy] = []
        for trial, _ in results:
            if trial.strategy not in self._positions:
                self._positions[trial.strategy] = len(self._positions)
                new.append(trial.strategy)
        batch = Runs.of(results)
        positions = np.array([self._positions[strategy] for strategy in batch.strategies])
        stored = Runs((), positions, batch.problem, batch.status, batch.seconds, batch.limit)
        with self._campaign.database.writing() as connection:
            insert_strategies(connection, self._campaign.id, new, first_new)
            outcomes = [outcome for _, outcome in results]
            insert_runs(self._campaign.database, connection, self._campaign.id, stored, self._count, outcomes)
        self._count += len(results)
