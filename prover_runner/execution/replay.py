"""Recorded runs in place of a prover."""

from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Bools, Ints
from slicewise.optimizer.runs.simulator import Record, padded, simulate
from slicewise.optimizer.runs.table import STATUSES
from slicewise.optimizer.values import ANSWERS, Outcome, Slice, Status, Strategy
from slicewise.prover_runner.formats.run_sets import RunSet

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

    def simulate(
        self, schedules: Sequence[Sequence[Slice]], problems: Ints, deadline: float = np.inf, cores: int = 1
    ) -> tuple[Ints, Bools]:
        """Each problem's status, as an index of `STATUSES`, and whether the record decides it.

        There is one schedule for all the problems, or one for each.
        """
        runs, cells = self._runs, self._cells[:, problems]
        answered, timed_out = self._answered[cells] & (cells >= 0), self._timed_out[cells]
        record = Record(
            np.where(answered, runs.seconds[cells], np.inf),
            np.where(timed_out, runs.limit[cells], np.inf).clip(max=np.where(cells < 0, 0, np.inf)),
            np.where(timed_out | (cells < 0), np.inf, runs.seconds[cells]),
        )
        numbered = [[(self._rows[part.strategy], part.seconds) for part in slices] for slices in schedules]
        _, position, certain = simulate(record, numbered, deadline, cores)
        status, solved = np.full(len(problems), STATUSES.index(Status.TIMEOUT)), np.flatnonzero(position >= 0)
        winners = padded(numbered)[0][position[solved], solved % len(schedules)]
        status[solved] = runs.status[cells[winners, solved]]
        return status, certain | (position >= 0)
