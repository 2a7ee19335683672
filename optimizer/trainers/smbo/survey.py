"""A few long runs that show how long each prover needs, where every run must parse and preprocess its problem anew."""

import numpy as np

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.values import Trial

_SHARE = 0.04  # of the train time, at most, for each prover
_FEWEST_PROBLEMS = 12
_SHORTEST_LIMIT = 0.1  # seconds; with less, it would show no more than the usual runs
_LONGEST_NEED = 1 / 6  # of the budget, which must still hold several slices


class Survey:
    """Runs each prover's first starting strategy on the first problems of `queue`, for up to half the budget.

    Short runs alone would favour whichever prover and options start quickest, and would never show otherwise.
    """

    def __init__(self, task: Task, queue: Ints) -> None:
        seconds = _SHARE * task.train_time
        self._budget = task.frame.budget
        self._limit = round(min(self._budget / 2, seconds / _FEWEST_PROBLEMS), 4)
        self._problems = queue[: int(seconds / self._limit)] if self._limit >= _SHORTEST_LIMIT else queue[:0]
        firsts = {strategy.prover: strategy for strategy in task.starters[::-1]}
        self._strategies = list(firsts.values()) if task.parses_each_run else []

    def trials(self) -> list[Trial]:
        return [Trial(p, strategy, self._limit) for p in self._problems.tolist() for strategy in self._strategies]

    def least_limit(self, table: RunTable, headroom: float) -> float:
        """Returns `headroom` times the median solve of the slowest prover that solves half as much as the best."""
        rows = [table.row(strategy) for strategy in self._strategies if strategy not in table.banned]
        times = [table.time[row, self._problems][table.state[row, self._problems] == Cell.SOLVED] for row in rows]
        most = max(map(len, times), default=0)
        medians = [float(np.median(own)) for own in times if len(own) and 2 * len(own) >= most]
        return min(headroom * max(medians, default=0.0), _LONGEST_NEED * self._budget)
