"""Runtime models made of extremely randomised trees, whose leaves hold a hazard for each time bin."""

from abc import abstractmethod

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from slicewise.optimizer.arrays import Bools, Floats
from slicewise.optimizer.model.base import Inputs, Observed, RuntimeModel
from slicewise.optimizer.model.bins import SHORTEST_TIME
from slicewise.optimizer.model.trees import Trees, find_leaves, mean_over_trees, node_hazards
from slicewise.optimizer.settings import ModelSettings

# Each tree sees only a sample of a problem's runs. If it saw most of them, it could tell a run's outcome from the
# summaries, which leave exactly that run out.
_RUNS_PER_PROBLEM = 10
_LARGEST_SAMPLING_CHANCE = 0.7


def log_par10(solved: Bools, seconds: Floats, later: Floats, cutoff: float) -> Floats:
    """Returns the logarithm of each run's PAR10 score.

    An unsolved run scores cutoff * 10^(1 - later), where `later` is the chance that it would still have ended within
    the cutoff. So a censored run never ranks above a solve.
    """
    penalty = np.log(cutoff) + np.log(10) * (1 - later)
    return np.where(solved, np.log(np.clip(seconds, min(SHORTEST_TIME, cutoff), cutoff)), penalty)


def _grow(inputs: Inputs, target: Floats, settings: ModelSettings, rng: np.random.Generator) -> Trees:
    """Grows each tree on its own sample of the runs, features and options, and on all the summaries."""
    summaries, features, options, strategy, problem = inputs
    first_feature = summaries.shape[1]
    first_option = first_feature + features.shape[1]
    variety = np.clip(options.std(axis=0), 1e-6, 0.5)  # options that vary more are drawn more often
    chance = np.minimum(_RUNS_PER_PROBLEM / np.bincount(problem)[problem], _LARGEST_SAMPLING_CHANCE)
    chance *= min(settings.runs_per_tree / chance.sum(), 1)
    splits = np.random.RandomState(rng.integers(2**31))
    fitted = []
    for _ in range(settings.trees):
        runs = np.append(np.flatnonzero(rng.random(len(chance)) < chance), rng.integers(len(chance)))  # never empty
        of_problem = rng.permutation(features.shape[1])[: settings.feature_columns]
        of_strategy = np.argsort(rng.exponential(1 / variety))[: settings.option_columns]
        parts = summaries[runs], features[:, of_problem][problem[runs]], options[:, of_strategy][strategy[runs]]
        tree = ExtraTreeRegressor(
            min_samples_leaf=settings.runs_per_leaf, max_features=settings.columns_per_split, random_state=splits
        )
        with sklearn.config_context(skip_parameter_validation=True):
            tree.fit(np.hstack(parts), target[runs], check_input=False)
        columns = np.concatenate([np.arange(first_feature), first_feature + of_problem, first_option + of_strategy])
        fitted.append((tree.tree_, columns))
    return Trees.flatten(fitted)


class _Forest(RuntimeModel):
    @abstractmethod
    def _target(self, inputs: Inputs, observed: Observed) -> Floats:
        """Returns the regression target that the trees split on, with one value for each run."""

    def _fit(self, inputs: Inputs, observed: Observed, rng: np.random.Generator) -> None:
        self._trees = _grow(inputs, self._target(inputs, observed), self.settings, rng)
        leaves = find_leaves(self._trees, inputs)
        last_bin = self.bins.index(observed.seconds)
        overall = self.summaries.hazard.astype(np.float32)
        self._hazards = node_hazards(
            self._trees, leaves, observed.solved, last_bin, observed.exposure, overall, self.settings.shrinkage
        )

    def _survival(self, inputs: Inputs) -> Floats:
        # Chances are averaged, not hazards: one tree's high hazard would outweigh all the others.
        return mean_over_trees(find_leaves(self._trees, inputs), np.exp(-self._hazards.cumsum(axis=1)))

    def _chances(self, inputs: Inputs, seconds: float) -> Floats:
        return (1 - np.exp(-self._hazards @ self.bins.exposure(np.array(seconds))))[find_leaves(self._trees, inputs)]


class Par10Forest(_Forest):
    """The default model, whose trees split on log PAR10."""

    def _target(self, inputs: Inputs, observed: Observed) -> Floats:
        later = 1 - np.exp(-self.summaries.ease[inputs.problem] * ((1 - observed.exposure) @ self.summaries.hazard))
        return log_par10(observed.solved, observed.seconds, later * observed.censored, self.cutoff)


class SurvivalForest(_Forest):
    """A forest that splits on log-rank scores: 1 for a solve or else 0, less the pooled hazard up to the run's end."""

    def _target(self, inputs: Inputs, observed: Observed) -> Floats:
        return observed.solved - observed.exposure @ self.summaries.hazard
