"""The base class of runtime models. A cell is a pair of a strategy and a problem."""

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
from slicewise.optimizer.settings import ModelSettings
from slicewise.optimizer.values import Strategy


class Inputs(NamedTuple):
    """The model's inputs for a list of cells. Features and options are stored once and looked up by row, because a
    matrix with all columns for every cell would be too large.
    """

    summaries: Floats  # a row for each cell
    features: Floats  # a row for each problem
    options: Floats  # a row for each strategy
    strategy: Ints  # each cell's row of `options`
    problem: Ints  # each cell's row of `features`


@dataclass(frozen=True)
class Observed:
    """The outcomes of the cells that a model is fitted to, with one entry for each cell."""

    solved: Bools
    censored: Bools  # timed out, so that `seconds` is only a lower bound
    seconds: Floats
    exposure: Floats  # by cell and time bin: the fraction of the bin that the run lasted through


def _usable(table: RunTable) -> Bools:
    return (table.state != Cell.UNKNOWN) & table.trusted()[:, None] & table.worth_running()


def has_solves(table: RunTable, cutoff: float) -> bool:
    """Whether a trusted strategy has solved a problem within `cutoff`. A model can be fitted only if one has."""
    return bool(np.any(_usable(table) & (table.state == Cell.SOLVED) & (table.time <= cutoff)))


class RuntimeModel(ABC):
    """Predicts the distribution of a strategy's time to solve a problem. The constructor fits it.

    It learns from the runs in `table`, except those of banned strategies and of problems that are not worth running. A
    solve after `cutoff` seconds does not count. It predicts for any strategy, but only on `problems`: those that have
    runs, and those listed in `unseen`. The matrices `state`, `time` and `solved` have a row for each of `strategies`
    (those that have runs) and a column for each of `problems`.

    A subclass implements `_fit`, `_survival` and `_chances`.
    """

    def __init__(
        self, settings: ModelSettings, table: RunTable, cutoff: float, rng: np.random.Generator, unseen: Ints | None
    ) -> None:
        self.settings, self.cutoff = settings, cutoff
        self.refused = table.refused
        self.bins = TimeBins(cutoff)
        known = _usable(table)
        self.problems = np.flatnonzero(known.any(axis=0))
        if unseen is not None:
            self.problems = np.union1d(self.problems, unseen)
        active = np.flatnonzero(known.any(axis=1))
        self.strategies = [table.strategies[row] for row in active.tolist()]
        self._rows = {strategy: row for row, strategy in enumerate(self.strategies)}
        block = np.ix_(active, self.problems)
        known = known[block]
        self.state = table.state[block]
        self.time = table.time[block]
        self.solved = known & (self.state == Cell.SOLVED) & (self.time <= cutoff)
        provers = np.array([strategy.prover for strategy in self.strategies])
        fastest = np.where(self.solved, self.time, np.inf).min(axis=1, initial=np.inf)
        # Several provers share the time bins, though they take very different times to start.
        self.soonest_solve = (
            {p: float(fastest[provers == p].min()) for p in set(provers)} if len(set(provers)) > 1 else {}
        )
        self._encoder = StrategyEncoder(self.strategies)
        options = self._encoder.encode(self.strategies)
        self._features = np.arcsinh(np.nan_to_num(table.features[self.problems], nan=-1)).astype(np.float32)
        indicators = options[:, : self._encoder.indicators]
        self.summaries = Summaries(known, self.solved, self.time, self.bins, indicators)

        cells = np.divmod(np.flatnonzero(known), len(self.problems))
        summaries = self.summaries.of(np.arange(len(active)), indicators, np.arange(len(self.problems)), cells)
        seconds = self.time[cells]
        censored = self.state[cells] == Cell.CENSORED
        observed = Observed(self.solved[cells], censored, seconds, self.bins.exposure(seconds))
        self._fit(Inputs(summaries, self._features, options, *cells), observed, rng)

    @abstractmethod
    def _fit(self, inputs: Inputs, observed: Observed, rng: np.random.Generator) -> None:
        """Learns from the cells that have runs. `inputs` and `observed` list them in the same order."""

    @abstractmethod
    def _survival(self, inputs: Inputs) -> Floats:
        """Returns, by cell and time bin, the chance that the cell is still unsolved at the end of the bin."""

    @abstractmethod
    def _chances(self, inputs: Inputs, seconds: float) -> Floats:
        """Returns the chance of a solve within `seconds`, by cell and ensemble member (a tree or a posterior draw)."""

    def rows(self, strategies: Sequence[Strategy]) -> Ints:
        """Returns each strategy's position in `self.strategies`, or -1 if it has no runs."""
        return np.array([self._rows.get(strategy, -1) for strategy in strategies], int)

    def _inputs(self, strategies: Sequence[Strategy], problems: Ints) -> Inputs:
        positions = np.searchsorted(self.problems, problems)
        options = self._encoder.encode(strategies)
        cells = np.divmod(np.arange(len(strategies) * len(problems)), len(problems))
        summaries = self.summaries.of(self.rows(strategies), options[:, : self._encoder.indicators], positions, cells)
        return Inputs(summaries, self._features[positions], options, *cells)

    def hazards(self, strategies: Sequence[Strategy], problems: Ints) -> Floats:
        """Returns the hazard by strategy, problem and time bin. A cell's own run is left out of its inputs."""
        survival = self._survival(self._inputs(strategies, problems))
        hazards = np.diff(-np.log(survival + 1e-9), axis=1, prepend=np.float32(0))
        return hazards.reshape(len(strategies), len(problems), self.bins.count)

    def coverage(self, strategies: Sequence[Strategy], problems: Ints, seconds: float) -> tuple[Floats, Floats]:
        """Returns the share of `problems` that each strategy is expected to solve within `seconds`, and the standard
        deviation of that share over the ensemble.
        """
        chances = self._chances(self._inputs(strategies, problems), seconds)
        shares = chances.reshape(len(strategies), len(problems), -1).mean(axis=1)
        return shares.mean(axis=1), shares.std(axis=1)
