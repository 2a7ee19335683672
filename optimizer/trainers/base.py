"""The contract between a trainer and the loop that drives it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from optimizer.arrays import Bools
from optimizer.scheduling.frame import Frame
from optimizer.space import Source
from optimizer.table import Runs, RunTable
from optimizer.values import Strategy, Trial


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


class Trainer(ABC):
    """Proposes runs and is told their outcomes. It sees training problems only.

    The table may hold runs from the start, and the loop may ban strategies and strike problems in it between calls.
    Calls never overlap, but `ask` comes while earlier trials still run, and some trials may never be told.
    """

    def __init__(self, task: Task, table: RunTable) -> None:
        self.task, self.table = task, table

    def tell(self, runs: Runs) -> None:
        self.table.add(runs)

    @abstractmethod
    def ask(self, spent: float) -> Plan:
        """Trials that were not asked for before. None at all means that nothing more is worth running for now."""
