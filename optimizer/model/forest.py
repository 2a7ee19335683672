"""Random forests whose leaves give the chance of solving within any time."""

from abc import abstractmethod

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from slicewise.optimizer.arrays import Bools, Floats
from slicewise.optimizer.model.base import Inputs, Observed, RuntimeModel
from slicewise.optimizer.model.bins import SHORTEST_TIME
from slicewise.optimizer.model.trees import Trees, find_leaves, mean_over_trees, node_hazards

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


def _grow(inputs: Inputs, target: Floats, rng: np.random.Generator) -> Trees:
    summaries, features, options, strategy, problem = inputs
    first_feature, first_option = summaries.shape[1], summaries.shape[1] + features.shape[1]
    variety = np.clip(options.std(axis=0), 1e-6, 0.5)
    chance = np.minimum(_RUNS_PER_PROBLEM / np.bincount(problem)[problem], _LARGEST_CHANCE)
    chance *= min(_RUNS_PER_TREE / chance.sum(), 1)
    splits, fitted = np.random.RandomState(rng.integers(2**31)), []
    for _ in range(_TREES):
        runs = np.append(np.flatnonzero(rng.random(len(chance)) < chance), rng.integers(len(chance)))
        of_problem = rng.permutation(features.shape[1])[:_PROBLEM_COLUMNS]
        of_strategy = np.argsort(rng.exponential(1 / variety))[:_STRATEGY_COLUMNS]
        parts = summaries[runs], features[:, of_problem][problem[runs]], options[:, of_strategy][strategy[runs]]
        tree = ExtraTreeRegressor(min_samples_leaf=_RUNS_PER_LEAF, max_features=_COLUMNS_PER_SPLIT, random_state=splits)
        with sklearn.config_context(skip_parameter_validation=True):
            tree.fit(np.hstack(parts), target[runs], check_input=False)
        columns = np.concatenate([np.arange(first_feature), first_feature + of_problem, first_option + of_strategy])
        fitted.append((tree.tree_, columns))
    return Trees.flatten(fitted)


class _Forest(RuntimeModel):
    @abstractmethod
    def _target(self, inputs: Inputs, observed: Observed) -> Floats:
        """What the trees split on."""

    def _fit(self, inputs: Inputs, observed: Observed, rng: np.random.Generator) -> None:
        self._trees = _grow(inputs, self._target(inputs, observed), rng)
        leaves, last_bin = find_leaves(self._trees, inputs), self.bins.index(observed.seconds)
        overall = self.summaries.hazard.astype(np.float32)
        self._hazards = node_hazards(self._trees, leaves, observed.solved, last_bin, observed.exposure, overall)

    def _survival(self, inputs: Inputs) -> Floats:
        # Chances are averaged, not hazards: one tree's high hazard would outweigh all the others.
        return mean_over_trees(find_leaves(self._trees, inputs), np.exp(-self._hazards.cumsum(axis=1)))

    def _chances(self, inputs: Inputs, seconds: float) -> Floats:
        return (1 - np.exp(-self._hazards @ self.bins.exposure(np.array(seconds))))[find_leaves(self._trees, inputs)]


class Par10Forest(_Forest):
    def _target(self, inputs: Inputs, observed: Observed) -> Floats:
        later = 1 - np.exp(-self.summaries.ease[inputs.problem] * ((1 - observed.exposure) @ self.summaries.hazard))
        return log_par10(observed.solved, observed.seconds, later * observed.censored, self.cutoff)


class SurvivalForest(_Forest):
    def _target(self, inputs: Inputs, observed: Observed) -> Floats:
        """Log-rank scores: the solve, less the solves that a typical run would have had by then."""
        return observed.solved - observed.exposure @ self.summaries.hazard
