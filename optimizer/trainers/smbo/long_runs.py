"""Long runs on the problems that short ones have left, for as long as they solve enough of them."""

from collections.abc import Callable
from itertools import chain, islice, repeat

import numpy as np

from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.smbo.rounds import LONGER, SHORTEST_LIMIT
from slicewise.optimizer.values import Strategy, Trial

_SHARE = 0.25  # of the train time, at most
_FEWEST_RUNS = 60  # that this share must afford
_LENGTH = 0.7  # of the budget, which leaves room for a few short slices
_LATE = 0.3  # of the limit; an earlier solve needed no long run
_LEAST_RATE = 0.06  # of late solves per run; below it, several short slices gain more than a long one
_FIRST_RUNS = 20  # of each rival; if all fail, its rate is below the least


class LongRuns:
    """Racing runs a strategy for no longer than its slice, so it cannot see that one long slice beats many short ones.

    That is common with SMT solvers, whose strategies tend to fail on the same problems. The rivals for the long slice
    are the `leader` and each prover's first starting strategy.
    """

    def __init__(self, task: Task, table: RunTable, leader: Strategy, budget: float, rng: np.random.Generator) -> None:
        self._table, self._rng = table, rng
        self.limit = max(round(min(_LENGTH * budget, _SHARE * task.train_time / _FEWEST_RUNS), 4), SHORTEST_LIMIT)
        self._runs_left = int(_SHARE * task.train_time / self.limit)
        firsts = {strategy.prover: strategy for strategy in reversed(task.starters)}
        self._problems: dict[Strategy, list[int]] = {strategy: [] for strategy in (leader, *firsts.values())}

    def _record(self, strategy: Strategy) -> tuple[float, int]:
        """Returns the estimated share of its long runs that end in a late solve, and how many of them have ended."""
        cells = self._table.row(strategy), self._problems[strategy]
        state, time = self._table.state[cells], self._table.time[cells]
        ended = np.count_nonzero((state > Cell.CENSORED) | (LONGER * time > self.limit))
        late = np.count_nonzero((state == Cell.SOLVED) & (time > _LATE * self.limit))
        return float((late + 1) / (ended + 2)), int(ended)

    def _open_problems(self) -> list[int]:
        """Returns, in random order, the unsolved problems that have had runs, but no long one."""
        table = self._table
        state, time = table.state[table.trusted()], table.time[table.trusted()]
        is_settled = ((state == Cell.SOLVED) | (LONGER * time > self.limit)).any(axis=0)
        is_open = state.any(axis=0) & ~is_settled & table.worth_running()
        is_open[list(chain(*self._problems.values()))] = False
        return self._rng.permutation(np.flatnonzero(is_open)).tolist()

    def trials(self, seconds: float, may_run: Callable[[Trial], bool]) -> list[Trial]:
        """Returns runs for up to `seconds`: a few of each rival, and then ever more, the best one's first."""
        rivals = [strategy for strategy in self._problems if strategy not in self._table.banned]
        problems, trials = self._open_problems(), list[Trial]()
        room = min(int(np.ceil(seconds / self.limit)), self._runs_left)

        def give(strategy: Strategy, count: int) -> None:
            offered = filter(may_run, map(Trial, list(problems), repeat(strategy), repeat(self.limit)))
            for trial in islice(offered, max(min(count, room - len(trials)), 0)):
                trials.append(trial)
                problems.remove(trial.problem)
                self._problems[strategy].append(trial.problem)

        for strategy in rivals:
            give(strategy, _FIRST_RUNS - len(self._problems[strategy]))
        for strategy in sorted(rivals, key=self._record, reverse=True) if not trials else ():
            rate, ended = self._record(strategy)
            give(strategy, 2 * ended * (rate > _LEAST_RATE))
        self._runs_left -= len(trials)
        return trials
