"""The one simulator: what a schedule would have done, by recorded runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.table import Cell, RunTable

Slices = Sequence[tuple[int, float]]  # a strategy's row, and seconds
_ROUNDING = 1 + 1e-6  # tables hold single precision


@dataclass(frozen=True)
class Record:
    """By strategy and problem."""

    solve: Floats  # the time of the solve; infinite where there is none
    known: Floats  # the longest slice whose outcome is known
    stop: Floats  # when a run ends by itself without solving; else infinite

    @classmethod
    def of(cls, table: RunTable) -> "Record":
        """A failed slice costs its whole time, as ASlib's protocol has it."""
        solve = np.where(table.state == Cell.SOLVED, table.time, np.inf)
        return cls(solve, np.where(table.state >= Cell.FAILED, np.inf, table.time), np.full_like(solve, np.inf))

    def on(self, problems: Ints | Bools) -> "Record":
        return Record(self.solve[:, problems], self.known[:, problems], self.stop[:, problems])


class Simulated(NamedTuple):
    """By problem."""

    seconds: Floats  # until it is solved; infinite if it is not
    position: Ints  # of the slice that solves it, or -1
    certain: Bools  # the record has every slice that was reached


def padded(schedules: Sequence[Slices]) -> tuple[Ints, Floats]:
    """Rows and seconds, by position and schedule. A shorter schedule ends in slices of no time."""
    table = np.zeros((len(schedules), max(map(len, schedules), default=0), 2))
    for line, slices in zip(table, schedules, strict=True):
        line[: len(slices)] = np.reshape(slices, (-1, 2))
    return table[:, :, 0].T.astype(int), table[:, :, 1].T


def simulate(record: Record, schedules: Sequence[Slices], deadline: float | Floats, cores: int = 1) -> Simulated:
    """One schedule for all problems, or one for each. A free core takes the next slice."""
    problems = np.arange(record.solve.shape[1])
    seconds, position = np.full(len(problems), np.inf), np.full(len(problems), -1)
    free, certain = np.zeros((cores, len(problems))), np.ones(len(problems), bool)
    for index, (rows, lengths) in enumerate(zip(*padded(schedules), strict=True)):
        core, solve = free.argmin(axis=0), record.solve[rows, problems]
        start = free[core, problems]
        granted, end = np.minimum(lengths, deadline - start), start + solve
        reached = (start < seconds) & (granted > 0)
        certain &= ~reached | (record.known[rows, problems] * _ROUNDING >= granted)
        wins = reached & (solve <= granted * _ROUNDING) & (end < seconds)
        seconds[wins], position[wins] = end[wins], index
        free[core, problems] += np.minimum(lengths, record.stop[rows, problems])
    return Simulated(seconds, position, certain)
