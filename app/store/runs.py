"""A campaign's runs, in and out of the store."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from sqlalchemy import Connection, case, select
from sqlalchemy.dialects.sqlite import insert

from app.store import schema
from app.store.campaigns import Campaign, insert_strategies
from optimizer.table import STATUSES, Runs
from optimizer.values import Outcome, Status, Strategy, Trial

_STATUS_NAMES = np.array([status.value for status in STATUSES], object)
_CHUNK = 100_000


def insert_runs(
    connection: Connection,
    campaign_id: int,
    runs: Runs,
    first: int,
    details: Iterable[str] | None = None,
    reused: bool = False,
) -> None:
    """`runs.strategy` holds stored positions. A run whose number is taken is ignored, so a retry changes nothing."""
    # Plain tuples, in the table's order: binding by name would take most of an import's time.
    statement = str(insert(schema.runs).on_conflict_do_nothing().compile(connection))
    texts = iter(details or repeat(""))
    for start in range(0, len(runs.problem), _CHUNK):
        part = slice(start, start + _CHUNK)
        arrays = (
            runs.problem[part],
            runs.strategy[part],
            _STATUS_NAMES[runs.status[part]],
            runs.seconds[part],
            runs.limit[part],
        )
        numbers = range(first + start, first + start + len(arrays[0]))
        rows = zip(repeat(campaign_id), numbers, *(array.tolist() for array in arrays), texts, repeat(reused))
        connection.exec_driver_sql(statement, list(rows))


def load_runs(campaign: Campaign) -> Runs:
    columns = schema.runs.c
    status = case({status.value: index for index, status in enumerate(STATUSES)}, value=columns.status)
    query = select(columns.strategy, columns.problem, status, columns.seconds, columns.time_limit)
    record = np.dtype("i4,i4,i1,f8,f8")
    with campaign.database.reading() as connection:
        rows = connection.execute(query.where(campaign.owns(schema.runs)).order_by(columns.number))
        table = np.fromiter(map(tuple, rows), record)
    arrays: list[Any] = [table[name].copy() for name in record.names or ()]
    return Runs(campaign.strategies(), *arrays)


def first_failures(campaign: Campaign) -> dict[str, str]:
    """The prover's message for the first error and the first crash."""
    columns, found = schema.runs.c, {}
    with campaign.database.reading() as connection:
        for status in (Status.ERROR, Status.CRASH):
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
            insert_runs(connection, self._campaign.id, stored, self._count, [outcome.detail for _, outcome in results])
        self._count += len(results)
