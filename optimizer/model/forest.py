"""A random forest on log PAR10 whose leaves give the chance of solving within any time."""

from collections.abc import Sequence

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from optimizer.arrays import Bools, Floats, Ints
from optimizer.model.bins import SHORTEST_TIME, TimeBins
from optimizer.model.encoding import StrategyEncoder
from optimizer.model.summaries import Summaries
from optimizer.model.trees import Trees, find_leaves, mean_over_trees, node_hazards
from optimizer.table import Cell, RunTable
from optimizer.values import Strategy

_TREES = 16
_RUNS_PER_TREE, _RUNS_PER_LEAF = 5000, 12
# A tree that saw many runs of one problem could tell from a summary which run was left out of it.
_RUNS_PER_PROBLEM, _LARGEST_CHANCE = 10, 0.7
_PROBLEM_COLUMNS, _STRATEGY_COLUMNS = 16, 12  # drawn for each tree, beside all the summaries
_COLUMNS_PER_SPLIT = 0.3


def log_par10(solved: Bools, seconds: Floats, later: Floats, cutoff: float) -> Floats:
    """`later` is the chance that a timeout would still end within the cutoff. Even then it ranks below every solve."""
    penalty = np.log(cutoff) + np.log(10) * (1 - later)
    return np.where(solved, np.log(np.clip(seconds, min(SHORTEST_TIME, cutoff), cutoff)), penalty)


def _usable(table: RunTable) -> Bools:
    return (table.state != Cell.UNKNOWN) & table.trusted()[:, None] & table.worth_running()


def has_solves(table: RunTable, cutoff: float) -> bool:
    """Whether there is anything to fit."""
    return bool(np.any(_usable(table) & (table.state == Cell.SOLVED) & (table.time <= cutoff)))


class RuntimeForest:
    """Fitted to the table's runs as they stand, less those of banned strategies and of problems not worth running."""

    def __init__(self, table: RunTable, cutoff: float, rng: np.random.Generator) -> None:
        self.table, self.bins = table, TimeBins(cutoff)
        self._size = len(table.strategies)
        known = _usable(table)
        self.problems = np.flatnonzero(known.any(axis=0))
        known, state, time = known[:, self.problems], table.state[:, self.problems], table.time[:, self.problems]
        self.solved = known & (state == Cell.SOLVED) & (time <= cutoff)
        self._encoder = StrategyEncoder(table.strategies)
        self._vectors = self._encoder.encode(table.strategies)
        self._features = np.arcsinh(np.nan_to_num(table.features[self.problems], nan=-1)).astype(np.float32)
        settings = self._vectors[:, : self._encoder.indicators]
        self.summaries = Summaries(known, self.solved, time, self.bins, settings)

        cells = np.divmod(np.flatnonzero(known), len(self.problems))
        solved, seconds = self.solved[cells], time[cells]
        inputs = self.summaries.of(np.arange(self._size), settings, np.arange(len(self.problems)), cells)
        exposure = self.bins.exposure(seconds)
        later = 1 - np.exp(-self.summaries.ease[cells[1]] * ((1 - exposure) @ self.summaries.hazard))
        target = log_par10(solved, seconds, later * (state[cells] == Cell.CENSORED), cutoff)
        self._trees = self._grow(inputs, cells, target, rng)
        leaves = find_leaves(self._trees, inputs, self._features, self._vectors, cells)
        overall = self.summaries.hazard.astype(np.float32)
        self._hazards = node_hazards(self._trees, leaves, solved, self.bins.index(seconds), exposure, overall)

    def _grow(self, inputs: Floats, cells: tuple[Ints, Ints], target: Floats, rng: np.random.Generator) -> Trees:
        strategy, problem = cells
        first_feature, first_option = inputs.shape[1], inputs.shape[1] + self._features.shape[1]
        variety = np.clip(self._vectors.std(axis=0), 1e-6, 0.5)
        chance = np.minimum(_RUNS_PER_PROBLEM / np.bincount(problem)[problem], _LARGEST_CHANCE)
        chance *= min(_RUNS_PER_TREE / chance.sum(), 1)
        splits, fitted = np.random.RandomState(rng.integers(2**31)), []
        for _ in range(_TREES):
            runs = np.append(np.flatnonzero(rng.random(len(chance)) < chance), rng.integers(len(chance)))
            features = rng.permutation(self._features.shape[1])[:_PROBLEM_COLUMNS]
            options = np.argsort(rng.exponential(1 / variety))[:_STRATEGY_COLUMNS]
            parts = inputs[runs], self._features[:, features][problem[runs]], self._vectors[:, options][strategy[runs]]
            tree = ExtraTreeRegressor(
                min_samples_leaf=_RUNS_PER_LEAF, max_features=_COLUMNS_PER_SPLIT, random_state=splits
            )
            with sklearn.config_context(skip_parameter_validation=True):
                tree.fit(np.hstack(parts), target[runs], check_input=False)
            columns = np.concatenate([np.arange(first_feature), first_feature + features, first_option + options])
            fitted.append((tree.tree_, columns))
        return Trees.flatten(fitted)

    def rows(self, strategies: Sequence[Strategy]) -> Ints:
        """Their rows in the table, or -1 for those that it did not hold at the fit."""
        rows = np.array([self.table.row(strategy) if strategy in self.table else -1 for strategy in strategies], int)
        return np.where(rows < self._size, rows, -1)

    def _leaves(self, strategies: Sequence[Strategy], problems: Ints) -> Ints:
        positions, vectors = np.searchsorted(self.problems, problems), self._encoder.encode(strategies)
        cells = np.divmod(np.arange(len(strategies) * len(problems)), len(problems))
        inputs = self.summaries.of(self.rows(strategies), vectors[:, : self._encoder.indicators], positions, cells)
        return find_leaves(self._trees, inputs, self._features[positions], vectors, cells)

    def hazards(self, strategies: Sequence[Strategy], problems: Ints) -> Floats:
        """By strategy, problem (of `self.problems`) and time bin, as if that cell had not been run."""
        # Chances are averaged, not hazards: one tree's high hazard would outweigh all the others.
        survival = mean_over_trees(self._leaves(strategies, problems), np.exp(-self._hazards.cumsum(axis=1)))
        hazards = np.diff(-np.log(survival + 1e-9), axis=1, prepend=np.float32(0))
        return hazards.reshape(len(strategies), len(problems), self.bins.count)

    def coverage(self, strategies: Sequence[Strategy], problems: Ints, seconds: float) -> tuple[Floats, Floats]:
        """The share of `problems` that each strategy should solve in this time, and its spread over the trees."""
        chance = 1 - np.exp(-self._hazards @ self.bins.exposure(np.array(seconds)))
        by_tree = chance[self._leaves(strategies, problems)].reshape(len(strategies), len(problems), -1).mean(axis=1)
        return by_tree.mean(axis=1), by_tree.std(axis=1)
