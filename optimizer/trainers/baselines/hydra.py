"""Hydra (Xu, Hoos and Leyton-Brown 2010): each round configures the strategy that adds most to the portfolio."""

from collections.abc import Generator, Sequence
from importlib.util import find_spec
from typing import Literal

import numpy as np
from pydantic import Field

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.trainers.base import Options, Task
from slicewise.optimizer.trainers.baselines.configurators import Configurator, random_race, smac_search
from slicewise.optimizer.trainers.baselines.scripted import Script, Scripted
from slicewise.optimizer.values import Strategy, Trial

_VALIDATION_BATCH = 16
_MOST_INSTANCES = 300  # SMAC's own cost grows with their square
_FREE_STEPS = 300  # in a row that cost no prover time, after which the configurator has nothing left to try


class HydraOptions(Options, frozen=True):
    """`Hydra.defaults` stands in for the numbers that a user leaves out."""

    challengers: Literal["smac", "random"] = "smac"
    rounds: int = Field(1, ge=1, le=1000)
    cutoff: float = Field(1, gt=0, le=1)  # a share of the budget
    search: float = Field(0.5, gt=0, lt=1)  # its share of each round; the rest validates the winner


class Hydra(Scripted[HydraOptions]):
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
        # The portfolio's PAR10 on each problem. Runs from before a resume count as its own.
        solved = (table.state == Cell.SOLVED) & (table.time <= self._cutoff)
        self._portfolio = np.where(solved, table.time, np.inf).min(axis=0, initial=10 * self._cutoff)

    def _trial(self, strategy: Strategy, problem: int) -> Trial:
        return Trial(problem, strategy, max(round(min(float(self._portfolio[problem]), self._cutoff), 4), 1e-4))

    def _cost(self, strategy: Strategy, problem: int) -> float:
        seconds = self.solve_time(strategy, problem)
        return min(seconds if seconds <= self._cutoff else np.inf, float(self._portfolio[problem]))

    def _configure(self, configurator: Configurator, until: float) -> Generator[list[Trial], None, Strategy]:
        step, free = next(configurator), 0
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
        return smac_search(self.task.source, self.task.starters, problems, self.rng)

    def script(self) -> Script:
        validated = _MOST_INSTANCES
        for left in range(self.options.rounds, 0, -1):
            seconds = (self.task.train_time - self.spent) / left
            end, problems = self.spent + seconds, self.first_problems(len(self.queue)).tolist()
            instances = self.rng.permutation(problems[:validated])[:_MOST_INSTANCES].tolist()
            winner = yield from self._configure(
                self._configurator(instances), self.spent + seconds * self.options.search
            )
            for start in range(0, len(problems), _VALIDATION_BATCH):
                batch = problems[start : (validated := start + _VALIDATION_BATCH)]
                yield [self._trial(winner, problem) for problem in batch]
                self._portfolio[batch] = [self._cost(winner, problem) for problem in batch]
                if self.spent >= end:
                    break
