"""Recorded runs in place of a prover."""

from collections.abc import Sequence

import numpy as np

from optimizer.arrays import Bools, Ints
from optimizer.table import STATUSES
from optimizer.values import ANSWERS, Outcome, Slice, Status, Strategy
from prover_runner.run_sets import RunSet

START_UP_SECONDS = 0.005  # charged on top of each recorded time


class Replay:
    """Reveals only what a real run with the same limit would have shown."""

    def __init__(self, run_set: RunSet) -> None:
        self._runs = runs = run_set.runs
        self._rows = {strategy: row for row, strategy in enumerate(runs.strategies)}
        self._answered, self._timed_out = runs.has_status(ANSWERS), runs.has_status([Status.TIMEOUT])
        # Of several runs of a cell, the one that says most is written last.
        order = np.lexsort((runs.limit, ~self._timed_out, self._answered))
        self._cells = np.full((len(runs.strategies), len(run_set.problems)), -1, np.int32)
        self._cells[runs.strategy[order], runs.problem[order]] = order

    def recorded(self, problems: Sequence[int]) -> dict[Strategy, Bools]:
        return dict(zip(self._runs.strategies, self._cells[:, problems] >= 0, strict=True))

    def run(self, problem: int, strategy: Strategy, limit: float) -> tuple[float, Outcome] | None:
        """The limit that the record supports, and the outcome under it. None if the cell was not recorded."""
        index = self._cells[self._rows[strategy], problem]
        if index < 0:
            return None
        if self._timed_out[index]:
            limit = min(limit, float(self._runs.limit[index]))
        elif (seconds := float(self._runs.seconds[index])) <= limit:
            return limit, Outcome(STATUSES[self._runs.status[index]], seconds + START_UP_SECONDS)
        return limit, Outcome(Status.TIMEOUT, limit + START_UP_SECONDS)

    def simulate(self, slices: Sequence[Slice], problems: Ints) -> tuple[Ints, Bools]:
        """Each problem's status under a schedule, as an index of `STATUSES`, and whether the record decides it."""
        runs = self._runs
        status, unknown = np.full(len(problems), STATUSES.index(Status.TIMEOUT)), np.zeros(len(problems), bool)
        for part in reversed(slices):
            index = self._cells[self._rows[part.strategy], problems]
            answered = (index >= 0) & self._answered[index] & (runs.seconds[index] <= part.seconds)
            status[answered] = runs.status[index[answered]]
            unknown |= (index < 0) | (self._timed_out[index] & (runs.limit[index] < part.seconds))
        return status, ~unknown | (status != STATUSES.index(Status.TIMEOUT))
