"""What the two stages of `smbo` share: the limits of runs, the opening, and which strategies are new."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.settings import SmboSettings
from slicewise.optimizer.trainers.base import Options, Task, Trainer
from slicewise.optimizer.values import Strategy, Trial

SHORTEST_LIMIT = 0.01  # seconds
LONGER = 1.4  # a cell is run again only with over this many times its last limit
# The opening, which lasts until something is solved, runs each problem with a few of a handful of strategies.
_OPENING_STRATEGIES = 10
_OPENING_RUNS_PER_PROBLEM = 3
_CLEARLY_LONGER = 1.2
_LEAST_START_UPS = 2  # a run lasts at least this many times as long as its prover takes to start
_FEWEST_PROBLEMS = 6  # with fewer, a short training may meet only problems that nothing solves


class SmboOptions(Options, frozen=True):
    sampling: Literal["directed", "undirected"] = "directed"  # undirected sampling ignores the schedule
    search: Literal["on", "off"] = "on"  # without it, only the user's and the prover's built-in strategies are tried
    trainer: SmboSettings = SmboSettings()


def lengthened(task: Task, prover: str, limit: float) -> float:
    """Returns the limit that a run really gets. A prover that starts slowly must not seem to solve nothing."""
    return max(limit, min(round(_LEAST_START_UPS * task.start_up.get(prover, 0), 4), task.frame.budget))


class Rounds(Trainer[SmboOptions]):
    """Trains in about so many `rounds`, with limits that are multiples of a short first limit."""

    option_type = SmboOptions
    plans_ahead = True
    brevity: ClassVar[float] = 1.0  # multiplies the headroom

    def __init__(self, task: Task, table: RunTable, options: SmboOptions, rounds: float) -> None:
        super().__init__(task, table, options)
        self._settings = options.trainer
        self._budget = budget = task.frame.budget
        self.resting: set[str] = set()  # the provers that have had their share of the time
        self._useful_limit = 0.0  # runs with a shorter limit are too short to solve anything
        self._round_seconds = task.train_time / rounds
        # Short runs tell most per second. The limit and the number of problems both grow with the train time.
        limit = np.sqrt(task.train_time * budget) / self._settings.limit_divisor
        self._set_limit(max(min(limit, budget / 8), 2 * SHORTEST_LIMIT))

    def _set_limit(self, seconds: float) -> None:
        """Sets the first limit, and the number of problems that follows from it."""
        self._first_limit = min(round(float(seconds), 4), self._budget)
        runs = self.task.train_time / self._first_limit
        self._problem_count = max(1 + runs / self._settings.runs_per_problem, _FEWEST_PROBLEMS)

    def raise_limit(self, seconds: float) -> None:
        """Makes the first limit about this long, unless it is longer."""
        if seconds > _CLEARLY_LONGER * self._first_limit:
            self._set_limit(seconds)

    def _keep_limit_above_solves(self, fastest: Floats) -> None:
        """Raises the first limit where solves take longer: for a prover that starts slowly, or for hard problems.

        `fastest` has each problem's least time, or infinity.
        """
        headroom = self.brevity * self._settings.headroom
        # If even the quickest solve takes half of the limit, the median says little: most solves were cut off.
        wanted = max(headroom * float(np.median(fastest[np.isfinite(fastest)])), 2 * float(fastest.min()))
        wanted = min(wanted, self._budget / 2)
        while self._first_limit < wanted:
            self._set_limit(2 * self._first_limit)
        self._useful_limit = min(float(fastest.min()), self._first_limit / LONGER)

    def _closed(self, prover: str) -> Bools:
        """Returns the problems on which the prover is to have no runs."""
        return self.table.refused_by(prover) | (prover in self.resting)

    def is_news(self, trial: Trial, longer: float) -> bool:
        prover, refused = trial.strategy.prover, self.table.refused
        is_closed = prover in self.resting or (prover in refused and refused[prover][trial.problem])
        return not is_closed and super().is_news(trial, longer)

    def _tried(self) -> set[Strategy]:
        """Returns the strategies that are not new. One that has only failed at uselessly short limits is new again."""
        table = self.table
        tried = set(self.asked)
        for strategy, furthest in zip(table.strategies, table.state.max(axis=1), strict=True):
            if furthest == Cell.UNKNOWN:
                continue
            if furthest == Cell.SOLVED or table.longest_limit(strategy) >= self._useful_limit:
                tried.add(strategy)
            else:
                tried.discard(strategy)
        return tried | table.banned.keys()

    def _untried(self, strategies: Sequence[Strategy], tried: set[Strategy] | None = None) -> list[Strategy]:
        tried = tried or self._tried()
        return [s for s in dict.fromkeys(strategies) if s not in tried and s.prover not in self.resting]

    def _opening(self) -> list[Trial]:
        """Returns runs for when there is nothing to model: a few strategies on each problem, at a doubling limit."""
        searches = self.options.search == "on"
        others = self.task.source.sample(3 * _OPENING_STRATEGIES, self.rng) if searches else self.task.suggestions
        offered = [*self.task.starters, *others]
        strategies = self._untried(offered)[:_OPENING_STRATEGIES]
        strategies = strategies or [strategy for strategy in self.table.strategies if strategy not in self.table.banned]
        limit = min(max(self._first_limit, 2 * float(self.table.time.max(initial=0))), self._budget)
        longest = max((lengthened(self.task, strategy.prover, limit) for strategy in strategies), default=limit)
        affordable = self._round_seconds / longest / _OPENING_RUNS_PER_PROBLEM
        for count in (max(affordable, _FEWEST_PROBLEMS), len(self.queue)):
            trials = (
                Trial(int(problem), strategies[index], round(limit, 4))
                for problem in self.first_problems(count)
                for index in self.rng.permutation(len(strategies))[:_OPENING_RUNS_PER_PROBLEM]
            )
            if news := [trial for trial in trials if self.is_news(trial, LONGER)]:
                break
        return news
