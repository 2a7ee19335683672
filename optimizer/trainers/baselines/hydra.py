"""Hydra (Xu, Hoos and Leyton-Brown 2010): each round configures the strategy that adds most to the portfolio."""

from collections.abc import Generator, Sequence
from importlib.util import find_spec
from itertools import chain, repeat
from typing import Literal

import numpy as np
from pydantic import Field

from slicewise.optimizer.configurators.racing import Configurator, random_race
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.trainers.base import Options, Task
from slicewise.optimizer.trainers.baselines.scripted import Script, Scripted
from slicewise.optimizer.values import Strategy, Trial

_VALIDATION_BATCH = 16
_MOST_INSTANCES = 300  # SMAC's own cost grows with their square
_FREE_STEPS = 300  # after this many steps in a row that cost no prover time, the configurator has nothing left to try


class HydraOptions(Options, frozen=True):
    """A number that the user leaves out comes from `Hydra.defaults`, not from the placeholder here."""

    challengers: Literal["smac", "random"] = "smac"
    rounds: int = Field(1, ge=1, le=1000)
    cutoff: float = Field(1, gt=0, le=1)  # a share of the budget
    search: float = Field(0.5, gt=0, lt=1)  # the configurator's least share of a round; the rest validates the winner


class Hydra(Scripted[HydraOptions]):
    """A configurator minimises the lesser of the candidate's and the portfolio's PAR10, and its winner joins."""

    option_type = HydraOptions

    @classmethod
    def check(cls, options: HydraOptions) -> None:
        if options.challengers == "smac" and not find_spec("smac"):
            raise InputError("SMAC is missing: install Slicewise with its `smac` extra, or add ,challengers=random")

    @staticmethod
    def defaults(train_time: float, budget: float) -> dict[str, float]:
        budgets = train_time / budget
        return {"rounds": round(3 * budgets**0.2 + 1), "cutoff": min(budgets**0.4 / 100, 1), "search": 0.5}

    def __init__(self, task: Task, table: RunTable, options: HydraOptions) -> None:
        super().__init__(task, table, options)
        self._cutoff = self.share_of_budget(self.options.cutoff)
        self.portfolio: list[Strategy] = []  # the winner of each round so far
        # Runs from before a resume count as the portfolio's own.
        solved = (table.state == Cell.SOLVED) & (table.time <= self._cutoff)
        self._portfolio_par10 = np.where(solved, table.time, np.inf).min(axis=0, initial=10 * self._cutoff)

    def _trial(self, strategy: Strategy, problem: int) -> Trial:
        """Returns a run that is capped at the portfolio's time, since a slower solve would add nothing."""
        return Trial(problem, strategy, max(round(min(float(self._portfolio_par10[problem]), self._cutoff), 4), 1e-4))

    def _cost(self, strategy: Strategy, problem: int) -> float:
        """Returns the portfolio's PAR10 on the problem if the strategy were in it."""
        seconds = self.solve_time(strategy, problem)
        return min(seconds if seconds <= self._cutoff else np.inf, float(self._portfolio_par10[problem]))

    def _configure(self, configurator: Configurator, until: float) -> Generator[list[Trial], None, Strategy]:
        """Makes the configurator's runs until the time spent reaches `until`, and returns its incumbent."""
        step = next(configurator)
        free = 0
        while self.spent < until and free < _FREE_STEPS:
            before = self.spent
            yield [self._trial(step.strategy, problem) for problem in step.problems]
            free = free + 1 if self.spent == before else 0
            step = configurator.send([self._cost(step.strategy, problem) for problem in step.problems])
        configurator.close()
        return step.incumbent

    def _configurator(self, problems: Sequence[int]) -> Configurator:
        if self.options.challengers == "random":
            return random_race(self.strategies(), problems, self.rng)
        from slicewise.optimizer.configurators.smac import smac_search  # noqa: PLC0415  (SMAC is optional)

        return smac_search(self.task.source, self.task.starters, problems, self.rng, self.task.suggestions)

    def script(self) -> Script:
        """Makes the planned rounds, and then more for as long as time is left and a round makes new runs."""
        validated = _MOST_INSTANCES  # a round searches on the problems that the previous winner was validated on
        validation = np.inf  # the seconds that validating a winner on all problems took
        done = int(self.options.rounds * self.spent / self.task.train_time)  # before a resume
        for left in chain(range(self.options.rounds - done, 0, -1), repeat(1)):
            start = self.spent
            seconds = (self.task.train_time - start) / left
            problems = self.first_problems(len(self.queue)).tolist()
            instances = self.rng.permutation(problems[:validated])[:_MOST_INSTANCES].tolist()
            search_end = start + max(seconds * self.options.search, seconds - validation)
            winner = yield from self._configure(self._configurator(instances), search_end)
            self.portfolio.append(winner)
            searched = self.spent
            for first in range(0, len(problems), _VALIDATION_BATCH):
                validated = first + _VALIDATION_BATCH
                batch = problems[first:validated]
                yield [self._trial(winner, problem) for problem in batch]
                self._portfolio_par10[batch] = [self._cost(winner, problem) for problem in batch]
                if self.spent >= start + seconds:
                    break
            else:
                validation = self.spent - searched or validation
            if left == 1 and (self.spent == start or self.spent + self._cutoff > self.task.train_time):
                return
