"""Simulates schedules on recorded runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.table import Cell, RunTable

Slices = Sequence[tuple[int, float]]  # each slice is a strategy's row and its seconds
_ROUNDING = 1 + 1e-6  # tables hold single precision


@dataclass(frozen=True)
class Record:
    """Recorded outcomes, as matrices with a row for each strategy and a column for each problem."""

    solve: Floats  # the time of the solve; infinite where there is none
    known: Floats  # the longest slice whose outcome is known
    stop: Floats  # when a run ends by itself without solving; else infinite

    @classmethod
    def of(cls, table: RunTable) -> "Record":
        """Returns the table's outcomes. A failed slice costs its whole time, as in ASlib's protocol."""
        solve = np.where(table.state == Cell.SOLVED, table.time, np.inf)
        return cls(solve, np.where(table.state >= Cell.FAILED, np.inf, table.time), np.full_like(solve, np.inf))

    def on(self, problems: Ints | Bools) -> "Record":
        """Returns the record of some problems only."""
        return Record(self.solve[:, problems], self.known[:, problems], self.stop[:, problems])


class Simulated(NamedTuple):
    """The result of a simulation, with one entry for each problem."""

    seconds: Floats  # the time until it is solved; infinite if it is not
    position: Ints  # the index of the slice that solves it, or -1
    certain: Bools  # whether the record has the outcome of every slice that was reached


def padded(schedules: Sequence[Slices]) -> tuple[Ints, Floats]:
    """Returns the slices' rows and seconds, each by position and schedule. Short schedules end in empty slices."""
    table = np.zeros((len(schedules), max(map(len, schedules), default=0), 2))
    for line, slices in zip(table, schedules, strict=True):
        line[: len(slices)] = np.reshape(slices, (-1, 2))
    return table[:, :, 0].T.astype(int), table[:, :, 1].T


def simulate(record: Record, schedules: Sequence[Slices], deadline: float | Floats, cores: int = 1) -> Simulated:
    """Runs `schedules` on the record until `deadline`. A free core takes the next slice.

    There is either one schedule for all problems or one for each, and likewise for the deadline.
    """
    problems = np.arange(record.solve.shape[1])
    seconds, position = np.full(len(problems), np.inf), np.full(len(problems), -1)
    free = np.zeros((cores, len(problems)))
    certain = np.ones(len(problems), bool)
    for index, (rows, lengths) in enumerate(zip(*padded(schedules), strict=True)):
        core = free.argmin(axis=0)
        solve = record.solve[rows, problems]
        start = free[core, problems]
        granted = np.minimum(lengths, deadline - start)
        end = start + solve
        reached = (start < seconds) & (granted > 0)
        certain &= ~reached | (record.known[rows, problems] * _ROUNDING >= granted)
        wins = reached & (solve <= granted * _ROUNDING) & (end < seconds)
        seconds[wins] = end[wins]
        position[wins] = index
        free[core, problems] += np.minimum(lengths, record.stop[rows, problems])
    return Simulated(seconds, position, certain)
