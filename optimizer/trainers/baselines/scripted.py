"""The base class of the baseline trainers."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice

import numpy as np

from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.trainers.base import OptionsT, Plan, Task, Trainer
from slicewise.optimizer.values import Strategy, Trial

Script = Iterator[list[Trial]]
_PATIENCE = 2000  # after this many batches in a row with no new run, training ends
_SHORTEST_LIMIT = 0.02  # seconds
_SAMPLES = 64  # strategies that are drawn from the source at a time


class Scripted(Trainer[OptionsT]):
    """A trainer that is written as a generator of batches of runs, and waits for each batch before the next.

    A run whose outcome the table already shows is not made again, and costs nothing.
    """

    def __init__(self, task: Task, table: RunTable, options: OptionsT) -> None:
        super().__init__(task, table, options)
        self.spent = 0.0
        unset = self.defaults(task.train_time, task.frame.budget).items()
        self.options = options.model_copy(update={k: v for k, v in unset if k not in options.model_fields_set})
        self._script = self.script()

    @staticmethod
    @abstractmethod
    def defaults(train_time: float, budget: float) -> dict[str, float]:
        """Returns values for the numeric options that the user leaves out. Most should grow with the train time."""

    @abstractmethod
    def script(self) -> Script:
        """Yields batches of runs. When it is resumed, the table has the batch's outcomes, and `spent` is up to date."""

    def plan(self, spent: float) -> Plan:
        self.spent = spent
        for batch in islice(self._script, _PATIENCE):
            usable = (t for t in batch if t.strategy not in self.table.banned and self.table.scored[t.problem])
            if news := [trial for trial in dict.fromkeys(usable) if self.is_news(trial, 1.01)]:
                return Plan(news)
        return Plan([])

    def share_of_budget(self, share: float) -> float:
        """Returns a share of the budget as a limit in seconds."""
        budget = self.task.frame.budget
        return round(min(max(share * budget, _SHORTEST_LIMIT), budget), 4)

    def solve_time(self, strategy: Strategy, problem: int) -> float:
        """Returns the time of the strategy's solve, or infinity if it has none or is banned."""
        row = self.table.row(strategy)
        solved = self.table.state[row, problem] == Cell.SOLVED and strategy not in self.table.banned
        return float(self.table.time[row, problem]) if solved else np.inf

    def strategies(self) -> Iterator[Strategy]:
        """Yields the starting strategies, and then suggestions and samples of the source in turn, without end."""
        task = self.task
        yield from task.starters
        while samples := task.source.sample(_SAMPLES, self.rng):
            for sample in samples:
                if task.suggestions:
                    yield task.suggestions[int(self.rng.integers(len(task.suggestions)))]
                yield sample
