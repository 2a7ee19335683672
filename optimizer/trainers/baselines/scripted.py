"""What the baselines share: each is a script that waits for one batch of runs before it chooses the next."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice

import numpy as np

from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.trainers.base import OptionsT, Plan, Task, Trainer
from slicewise.optimizer.values import Strategy, Trial

Script = Iterator[list[Trial]]
_PATIENCE = 2000  # batches in a row with nothing new, after which there is taken to be nothing left
_SHORTEST_LIMIT = 0.02
_SAMPLES = 64


class Scripted(Trainer[OptionsT]):
    """A run whose outcome the table already shows is not made again, and costs nothing."""

    def __init__(self, task: Task, table: RunTable, options: OptionsT) -> None:
        super().__init__(task, table, options)
        self.spent = 0.0
        unset = self.defaults(task.train_time, task.frame.budget).items()
        self.options = options.model_copy(update={k: v for k, v in unset if k not in options.model_fields_set})
        self._script = self.script()

    @staticmethod
    @abstractmethod
    def defaults(train_time: float, budget: float) -> dict[str, float]:
        """Of the numeric options. Most should grow with the train time."""

    @abstractmethod
    def script(self) -> Script: ...

    def plan(self, spent: float) -> Plan:
        self.spent = spent
        for batch in islice(self._script, _PATIENCE):
            usable = (t for t in batch if t.strategy not in self.table.banned and self.table.scored[t.problem])
            if news := [trial for trial in dict.fromkeys(usable) if self.is_news(trial, 1.01)]:
                return Plan(news)
        return Plan([])

    def share_of_budget(self, share: float) -> float:
        budget = self.task.frame.budget
        return round(min(max(share * budget, _SHORTEST_LIMIT), budget), 4)

    def solve_time(self, strategy: Strategy, problem: int) -> float:
        """Infinite unless a run has solved it."""
        row = self.table.row(strategy)
        solved = self.table.state[row, problem] == Cell.SOLVED and strategy not in self.table.banned
        return float(self.table.time[row, problem]) if solved else np.inf

    def strategies(self) -> Iterator[Strategy]:
        """Without end: the starting strategies, then suggestions and samples of the source in turn."""
        task = self.task
        yield from task.starters
        while samples := task.source.sample(_SAMPLES, self.rng):
            for sample in samples:
                if task.suggestions:
                    yield task.suggestions[int(self.rng.integers(len(task.suggestions)))]
                yield sample
