"""What every model of runtimes takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.model.bins import TimeBins
from slicewise.optimizer.model.encoding import StrategyEncoder
from slicewise.optimizer.model.summaries import Summaries
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.values import Strategy


class Inputs(NamedTuple):
    """Of some cells. The three kinds stay apart, as a joined matrix would be vast."""

    summaries: Floats  # a row for each cell
    features: Floats  # a row for each problem
    options: Floats  # a row for each strategy
    strategy: Ints  # each cell's row of `options`
    problem: Ints  # each cell's row of `features`


@dataclass(frozen=True)
class Observed:
    """Of the same cells."""

    solved: Bools
    censored: Bools
    seconds: Floats
    exposure: Floats  # by cell and time bin


def _usable(table: RunTable) -> Bools:
    return (table.state != Cell.UNKNOWN) & table.trusted()[:, None] & table.worth_running()


def has_solves(table: RunTable, cutoff: float) -> bool:
    """Whether there is anything to fit."""
    return bool(np.any(_usable(table) & (table.state == Cell.SOLVED) & (table.time <= cutoff)))


class RuntimeModel(ABC):
    """Fitted to the table's runs as they stand, less those of banned strategies and of problems not worth running.

    It predicts for any strategy on `problems`: those with runs, and the `unseen` ones that it was told of. Its matrices
    have a row for each of `strategies`, those with runs, and a column for each of `problems`.
    """

    def __init__(self, table: RunTable, cutoff: float, rng: np.random.Generator, unseen: Ints | None = None) -> None:
        self.cutoff, self.bins = cutoff, TimeBins(cutoff)
        known = _usable(table)
        self.problems = np.flatnonzero(known.any(axis=0))
        if unseen is not None:
            self.problems = np.union1d(self.problems, unseen)
        active = np.flatnonzero(known.any(axis=1))
        self.strategies = [table.strategies[row] for row in active.tolist()]
        self._rows = {strategy: row for row, strategy in enumerate(self.strategies)}
        block = np.ix_(active, self.problems)
        known, self.state, self.time = known[block], table.state[block], table.time[block]
        self.solved = known & (self.state == Cell.SOLVED) & (self.time <= cutoff)
        self._encoder = StrategyEncoder(self.strategies)
        options = self._encoder.encode(self.strategies)
        self._features = np.arcsinh(np.nan_to_num(table.features[self.problems], nan=-1)).astype(np.float32)
        settings = options[:, : self._encoder.indicators]
        self.summaries = Summaries(known, self.solved, self.time, self.bins, settings)

        cells = np.divmod(np.flatnonzero(known), len(self.problems))
        summaries = self.summaries.of(np.arange(len(active)), settings, np.arange(len(self.problems)), cells)
        seconds = self.time[cells]
        observed = Observed(
            self.solved[cells], self.state[cells] == Cell.CENSORED, seconds, self.bins.exposure(seconds)
        )
        self._fit(Inputs(summaries, self._features, options, *cells), observed, rng)

    @abstractmethod
    def _fit(self, inputs: Inputs, observed: Observed, rng: np.random.Generator) -> None: ...

    @abstractmethod
    def _survival(self, inputs: Inputs) -> Floats:
        """The chance that a cell is still unsolved at the end of each time bin."""

    @abstractmethod
    def _chances(self, inputs: Inputs, seconds: float) -> Floats:
        """The chance that a cell is solved in this time, in a column for each member of an ensemble."""

    def rows(self, strategies: Sequence[Strategy]) -> Ints:
        """Their positions in `strategies`, or -1 for those with no runs."""
        return np.array([self._rows.get(strategy, -1) for strategy in strategies], int)

    def _inputs(self, strategies: Sequence[Strategy], problems: Ints) -> Inputs:
        positions, options = np.searchsorted(self.problems, problems), self._encoder.encode(strategies)
        cells = np.divmod(np.arange(len(strategies) * len(problems)), len(problems))
        summaries = self.summaries.of(self.rows(strategies), options[:, : self._encoder.indicators], positions, cells)
        return Inputs(summaries, self._features[positions], options, *cells)

    def hazards(self, strategies: Sequence[Strategy], problems: Ints) -> Floats:
        """By strategy, problem and time bin, as if that cell had not been run."""
        survival = self._survival(self._inputs(strategies, problems))
        hazards = np.diff(-np.log(survival + 1e-9), axis=1, prepend=np.float32(0))
        return hazards.reshape(len(strategies), len(problems), self.bins.count)

    def coverage(self, strategies: Sequence[Strategy], problems: Ints, seconds: float) -> tuple[Floats, Floats]:
        """The share of `problems` that each strategy should solve in this time, and the model's doubt about it."""
        chances = self._chances(self._inputs(strategies, problems), seconds)
        shares = chances.reshape(len(strategies), len(problems), -1).mean(axis=1)
        return shares.mean(axis=1), shares.std(axis=1)
