"""The contract between a trainer and the loop that drives it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.table import Cell, Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.settings import DEFAULT_MODEL, DEFAULT_SCHEDULING, ModelSettings, SchedulingSettings
from slicewise.optimizer.strategies.space import Source
from slicewise.optimizer.values import Strategy, Trial


@dataclass(frozen=True)
class Task:
    """What a trainer is asked to do: find a schedule for `frame` among `source`'s strategies, in `train_time`."""

    frame: Frame
    source: Source
    starters: Sequence[Strategy]  # the strategies to try first, in this order
    suggestions: Sequence[Strategy]  # strategies that are known to be good on other problems
    train_time: float  # prover CPU seconds
    seed: int
    runnable: Mapping[Strategy, Bools] | None = None  # in a replay, the problems on which each strategy is recorded
    start_up: Mapping[str, float] = field(default_factory=dict)  # by prover, the seconds of a run on a trivial problem
    parses_each_run: bool = False  # whether some prover does, so that its runs include that time


@dataclass(frozen=True)
class Plan:
    """The runs that a trainer wants next, and optionally its present idea of the schedule."""

    trials: list[Trial]  # the most valuable first
    favourites: Sequence[Strategy] = ()  # the strategies that are likely to be in the schedule


class Options(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """The options of a trainer, as given in `--method name,option=value`. A subclass adds more as Pydantic fields.

    These two say how the runs become a schedule, so every trainer has them.
    """

    model: ModelSettings = DEFAULT_MODEL
    scheduling: SchedulingSettings = DEFAULT_SCHEDULING


OptionsT = TypeVar("OptionsT", bound=Options)


class Trainer(ABC, Generic[OptionsT]):
    """Proposes runs (`ask`) and is told their outcomes (`tell`). It sees training problems only.

    A subclass implements `plan`, and sets `option_type` if it takes options. The table may hold runs from the start,
    and between calls the loop may ban strategies or stop scoring problems in it. Calls never overlap, and the outcomes
    of some trials may never be told.
    """

    option_type: ClassVar[type[Options]] = Options
    plans_ahead = False  # whether `ask` may come while earlier trials still run

    def __init__(self, task: Task, table: RunTable, options: OptionsT) -> None:
        self.task, self.table, self.options = task, table, options
        self.rng = np.random.default_rng([task.seed, int(np.count_nonzero(table.state))])
        # The order in which to take up problems. It is the same for every trainer, and when training is resumed.
        self.queue = np.random.default_rng(task.seed).permutation(len(table.features))
        self.asked: dict[Strategy, Floats] = {}

    @classmethod
    def check(cls, options: OptionsT) -> None:
        """Raises `InputError` if these options cannot work here. Override it to check for an optional library."""

    def tell(self, runs: Runs) -> None:
        """Adds finished runs to the table."""
        self.table.add(runs)

    def ask(self, spent: float) -> Plan:
        """Calls `plan`, and records its trials for `limits` and `is_news`."""
        plan = self.plan(spent)
        for trial in plan.trials:
            if trial.strategy not in self.asked:
                self.table.row(trial.strategy)
                self.asked[trial.strategy] = self.limits(trial.strategy)
            self.asked[trial.strategy][trial.problem] = trial.limit
        return plan

    @abstractmethod
    def plan(self, spent: float) -> Plan:
        """Returns trials that were not asked for before, given that `spent` seconds of the train time are used.

        A plan without trials means that nothing more is worth running.
        """

    def limits(self, strategy: Strategy) -> Floats:
        """Returns the longest limit that the strategy was asked to run for on each problem, finished or not.

        It is infinite where a replay has no such run.
        """
        if strategy in self.asked:
            return self.asked[strategy]
        runnable = self.task.runnable[strategy] if self.task.runnable else np.ones(len(self.queue), bool)
        return np.where(runnable, 0, np.inf).astype(np.float32)

    def first_problems(self, count: float) -> Ints:
        """Returns the first `count` problems of the queue that are worth running."""
        return self.queue[self.table.worth_running()[self.queue]][: int(np.ceil(count))]

    def is_news(self, trial: Trial, longer: float) -> bool:
        """Whether the trial's cell is unknown or censored, and its limit is over `longer` times any earlier one."""
        row = self.table.row(trial.strategy)
        tried = max(self.limits(trial.strategy)[trial.problem], self.table.time[row, trial.problem])
        return bool(self.table.state[row, trial.problem] <= Cell.CENSORED and trial.limit > longer * tried)
