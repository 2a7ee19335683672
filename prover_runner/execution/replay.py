"""Answering trials from a set of recorded runs, in place of a prover."""

from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Bools, Ints
from slicewise.optimizer.runs.simulator import Record, padded, simulate
from slicewise.optimizer.runs.table import STATUSES
from slicewise.optimizer.values import ANSWERS, Outcome, Slice, Status, Strategy
from slicewise.prover_runner.formats.run_sets import RunSet

START_UP_SECONDS = 0.005  # charged on top of each recorded time


class Replay:
    """Looks up runs in a `RunSet`, and reveals only what a real run with the same limit would have shown.

    A *cell* is a pair of a strategy and a problem. Problems are given by their positions in the run set.
    """

    def __init__(self, run_set: RunSet) -> None:
        self._runs = runs = run_set.runs
        self._rows = {strategy: row for row, strategy in enumerate(runs.strategies)}
        self._answered = runs.has_status(ANSWERS)
        self._timed_out = runs.has_status([Status.TIMEOUT])
        # `_cells` holds the index of each cell's most informative run, or -1. The last in `order` wins: an answer,
        # else a failure that is not a timeout, else the timeout with the longest limit.
        order = np.lexsort((runs.limit, ~self._timed_out, self._answered))
        self._cells = np.full((len(runs.strategies), len(run_set.problems)), -1, np.int32)
        self._cells[runs.strategy[order], runs.problem[order]] = order

    def recorded(self, problems: Sequence[int]) -> dict[Strategy, Bools]:
        """For each strategy, which of these problems it has a run on."""
        return dict(zip(self._runs.strategies, self._cells[:, problems] >= 0, strict=True))

    def run(self, problem: int, strategy: Strategy, limit: float) -> tuple[float, Outcome] | None:
        """Returns the effective limit and the outcome under it, or None if the cell has no run.

        The effective limit is less than `limit` if the recorded run timed out earlier.
        """
        index = self._cells[self._rows[strategy], problem]
        if index < 0:
            return None
        if self._timed_out[index]:
            limit = min(limit, float(self._runs.limit[index]))
        elif (seconds := float(self._runs.seconds[index])) <= limit:
            return limit, Outcome(STATUSES[self._runs.status[index]], seconds + START_UP_SECONDS)
        return limit, Outcome(Status.TIMEOUT, limit + START_UP_SECONDS)

    def simulate(
        self, schedules: Sequence[Sequence[Slice]], problems: Ints, deadline: float = np.inf, cores: int = 1
    ) -> tuple[Ints, Bools]:
        """Simulates one schedule on all the problems, or one schedule for each.

        Returns each problem's status, as an index into `STATUSES`, and whether the recorded runs determine it.
        """
        runs = self._runs
        cells = self._cells[:, problems]
        timed_out = self._timed_out[cells]
        record = Record(
            np.where(self._answered[cells] & (cells >= 0), runs.seconds[cells], np.inf),
            np.where(timed_out, runs.limit[cells], np.inf).clip(max=np.where(cells < 0, 0, np.inf)),
            np.where(timed_out | (cells < 0), np.inf, runs.seconds[cells]),
        )
        numbered = [[(self._rows[part.strategy], part.seconds) for part in slices] for slices in schedules]
        _, position, certain = simulate(record, numbered, deadline, cores)
        status = np.full(len(problems), STATUSES.index(Status.TIMEOUT))
        solved = np.flatnonzero(position >= 0)
        winners = padded(numbered)[0][position[solved], solved % len(schedules)]
        status[solved] = runs.status[cells[winners, solved]]
        return status, certain | (position >= 0)
