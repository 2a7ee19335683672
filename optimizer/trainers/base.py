"""The contract between a trainer and the loop that drives it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.model.registry import ModelName
from slicewise.optimizer.runs.table import Cell, Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.strategies.space import Source
from slicewise.optimizer.values import Strategy, Trial


@dataclass(frozen=True)
class Task:
    frame: Frame
    source: Source
    starters: Sequence[Strategy]  # to try first, in this order
    suggestions: Sequence[Strategy]  # known to be good somewhere, and worth screening
    train_time: float
    seed: int
    runnable: Mapping[Strategy, Bools] | None = None  # the problems that a replay has for each strategy


@dataclass(frozen=True)
class Plan:
    trials: list[Trial]  # the most valuable first
    favourites: Sequence[Strategy] = ()  # the schedule as it now stands
    coverage: float | None = None  # the share of training problems that it is expected to solve


class Options(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    model: ModelName = "forest"  # every trainer's runs become a schedule through it


OptionsT = TypeVar("OptionsT", bound=Options)


class Trainer(ABC, Generic[OptionsT]):
    """Proposes runs and is told their outcomes. It sees training problems only.

    The table may hold runs from the start, and the loop may ban strategies and strike problems in it between calls.
    Calls never overlap, and some trials may never be told.
    """

    option_type: ClassVar[type[Options]] = Options
    plans_ahead: ClassVar[bool] = False  # whether `ask` may come while earlier trials still run

    def __init__(self, task: Task, table: RunTable, options: OptionsT) -> None:
        self.task, self.table, self.options = task, table, options
        self.rng = np.random.default_rng([task.seed, int(np.count_nonzero(table.state))])
        # The same for every trainer, and when training is resumed.
        self.queue = np.random.default_rng(task.seed).permutation(len(table.features))
        self.asked: dict[Strategy, Floats] = {}

    @classmethod
    def check(cls, options: OptionsT) -> None:
        """Raises if this machine cannot train so."""

    def tell(self, runs: Runs) -> None:
        self.table.add(runs)

    def ask(self, spent: float) -> Plan:
        """Trials that were not asked for before. None at all means that nothing more is worth running for now."""
        plan = self.plan(spent)
        for trial in plan.trials:
            if trial.strategy not in self.asked:
                self.table.row(trial.strategy)
                self.asked[trial.strategy] = self.limits(trial.strategy)
            self.asked[trial.strategy][trial.problem] = trial.limit
        return plan

    @abstractmethod
    def plan(self, spent: float) -> Plan: ...

    def limits(self, strategy: Strategy) -> Floats:
        """The longest limit that was asked for on each problem, whether or not that run has been told.

        It is infinite where no run can be had.
        """
        if strategy in self.asked:
            return self.asked[strategy]
        runnable = self.task.runnable[strategy] if self.task.runnable else np.ones(len(self.queue), bool)
        return np.where(runnable, 0, np.inf).astype(np.float32)

    def first_problems(self, count: float) -> Ints:
        return self.queue[self.table.worth_running()[self.queue]][: int(np.ceil(count))]

    def is_news(self, trial: Trial, longer: float) -> bool:
        """Whether the cell is open, and the limit is over `longer` times any that it has had."""
        row = self.table.row(trial.strategy)
        tried = max(self.limits(trial.strategy)[trial.problem], self.table.time[row, trial.problem])
        return bool(self.table.state[row, trial.problem] <= Cell.CENSORED and trial.limit > longer * tried)
