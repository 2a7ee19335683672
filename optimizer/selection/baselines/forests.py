"""Schedulers that select one solver with forests: SATzilla and Run2Survive."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from pydantic import Field
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.selection.baselines.published import Published, PublishedOptions, complementary


class SatzillaOptions(PublishedOptions, frozen=True):
    presolve: float = Field(0.02, ge=0, le=0.5)
    presolvers: int | None = Field(2, ge=1)
    solvers: int = Field(10, ge=1)  # the number of forests grows with its square
    trees: int = Field(32, ge=1)


class Satzilla(Published[SatzillaOptions]):
    """A forest for each pair of solvers votes for one of them (Xu et al. 2012).

    A training problem's weight in a forest is the difference between the two solvers' PAR10 on it.
    """

    option_type = SatzillaOptions

    def learn(self) -> None:
        self._members = complementary(self.par10, self.options.solvers)
        self._forests = {}
        for one, other in combinations(range(len(self._members)), 2):
            lead = self.par10[self._members[other]] - self.par10[self._members[one]]
            forest = RandomForestClassifier(self.options.trees, random_state=self.rng.integers(2**31))
            self._forests[one, other] = forest.fit(self.features[lead != 0], lead[lead != 0] > 0, abs(lead[lead != 0]))
        self.settings = {"solvers": [self.scenario.strategies[row].name for row in self._members]}

    def choose(self, features: Floats, seconds: Floats) -> Sequence[Slices]:
        votes = np.zeros((len(self._members), len(features)))
        for (one, other), forest in self._forests.items():
            wins = forest.predict(features)
            votes[one] += wins
            votes[other] += ~wins
        return [[(self._members[best], left)] for best, left in zip(votes.argmax(axis=0), seconds, strict=True)]


class Run2SurviveOptions(PublishedOptions, frozen=True):
    trees: int = Field(100, ge=1)
    leaf: int = Field(15, ge=1)
    solvers: int = Field(32, ge=1)


class Run2Survive(Published[Run2SurviveOptions]):
    """A survival forest for each solver (Tornede et al. 2020), split on log-rank scores.

    All runs are censored at the same cutoff, so a leaf's survival curve gives the mean PAR10 of its runs.
    """

    option_type = Run2SurviveOptions

    def learn(self) -> None:
        options = self.options
        self._forests = {}
        everyone = len(self.times) <= options.solvers
        for row in range(len(self.times)) if everyone else complementary(self.par10, options.solvers):
            times = self.times[row]
            seed = self.rng.integers(2**31)
            # The log-rank score is 1 for a solve or else 0, less the Nelson-Aalen cumulative hazard at the run's end.
            solved = np.isfinite(times)
            at_risk = len(times) + 1 - rankdata(times, "min")
            hazard = np.cumsum((solved / at_risk)[np.argsort(times)])[rankdata(times, "max").astype(int) - 1]
            forest = RandomForestRegressor(
                options.trees, min_samples_leaf=options.leaf, max_features="sqrt", random_state=seed
            ).fit(self.features, solved - hazard)
            leaves = forest.apply(self.features).T
            means = [np.bincount(leaf, self.par10[row]) / np.bincount(leaf).clip(1) for leaf in leaves]
            self._forests[row] = forest, means

    def choose(self, features: Floats, seconds: Floats) -> Sequence[Slices]:
        expected = [
            sum(mean[leaf] for mean, leaf in zip(means, forest.apply(features).T, strict=True))
            for forest, means in self._forests.values()
        ]
        rows = np.array(list(self._forests))[np.argmin(expected, axis=0)]
        return [[(int(row), left)] for row, left in zip(rows, seconds, strict=True)]
