"""A few long runs that show how long each prover needs, where every run must parse and preprocess its problem anew."""

from collections import defaultdict
from itertools import cycle, repeat
from statistics import median

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.values import Trial

_SHARE = 0.03  # of the train time, at most, for each prover
_FEWEST_PROBLEMS = 12
_STRATEGIES = 4  # of each prover, which take turns, since any one may be poor
_SHORTEST_LIMIT = 0.1  # seconds; with less, it would show no more than the usual runs
_LONGEST_NEED = 1 / 6  # of the budget, which must still hold several slices


class Survey:
    """Runs each prover's first starting strategies on the first problems of `queue`, for up to half the budget.

    Short runs alone would favour whichever prover and options start quickest, and would never show otherwise.
    """

    def __init__(self, task: Task, queue: Ints) -> None:
        seconds = _SHARE * task.train_time
        self._budget = task.frame.budget
        limit = round(min(self._budget / 2, seconds / _FEWEST_PROBLEMS), 4)
        is_of_use = task.parses_each_run and limit >= _SHORTEST_LIMIT
        self.trials: list[Trial] = []
        for prover in dict.fromkeys(strategy.prover for strategy in task.starters) if is_of_use else ():
            own = [strategy for strategy in task.starters if strategy.prover == prover][:_STRATEGIES]
            self.trials += map(Trial, queue[: int(seconds / limit)].tolist(), cycle(own), repeat(limit))

    def least_limit(self, table: RunTable, headroom: float) -> float:
        """Returns `headroom` times the median solve of the slowest prover that solves half as much as the best."""
        times = defaultdict[str, list[float]](list)
        for trial in self.trials:
            cell = table.row(trial.strategy), trial.problem
            if table.state[cell] == Cell.SOLVED and trial.strategy not in table.banned:
                times[trial.strategy.prover].append(float(table.time[cell]))
        most = max(map(len, times.values()), default=0)
        slowest = max((median(own) for own in times.values() if 2 * len(own) >= most), default=0.0)
        return min(headroom * slowest, _LONGEST_NEED * self._budget)
