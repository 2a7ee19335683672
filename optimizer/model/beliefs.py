"""Combines the model's predictions for unseen cells with the outcomes that runs have shown."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, gammaincinv

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.base import RuntimeModel
from slicewise.optimizer.runs.table import Cell
from slicewise.optimizer.values import Strategy

BLUR = 0.12  # a measured time stands for a logistic distribution of this scale around its logarithm


class Worlds:
    """Failure curves in which the unseen cells of a problem are correlated.

    Each problem has a hidden ease that multiplies all its unseen hazards. The ease is gamma-distributed with mean 1 and
    the given `shape`, and a world is one value of it for each problem. Within a world, cells are independent. If they
    were independent outright, many short slices would seem to solve everything.

    `seen` is the failure chance that the runs imply, and `unseen` the cumulative hazard that the model adds. Both are
    indexed by strategy, time and problem.
    """

    def __init__(self, seen: Floats, unseen: Floats, shape: Floats) -> None:
        self._seen, self._shape = seen, shape
        # Chosen so that the mean of exp(-ease * hazard) over the ease is exp(-unseen), the model's own chance.
        self._hazard = shape * np.expm1(np.minimum(unseen / shape, 60))

    def at(self, ranks: Floats, skill: Floats | float = 1.0) -> Floats:
        """Returns the failure curves of one world, by strategy, time and problem.

        `ranks` is each problem's quantile of ease, and `skill` multiplies each strategy's unseen hazards.
        """
        ease = (gammaincinv(self._shape, ranks) / self._shape).astype(np.float32)
        failure = self._hazard * -(np.reshape(skill, (-1, 1, 1)).astype(np.float32) * ease)
        np.exp(failure, out=failure)
        failure *= self._seen
        return failure


def spread_ranks(worlds: int, problems: int, rng: np.random.Generator) -> Floats:
    """Returns quantiles by world and problem. Each problem's are evenly spaced, from a random offset."""
    return (np.arange(worlds)[:, None] + rng.random(problems)) / worlds


class Beliefs:
    """What the runs and the model together say about some strategies on some problems.

    `state` and `time` are the run table's, by strategy and problem. `evidence` is the number of solves on hard problems
    that a typical strategy would have had from each strategy's runs, and `ease` is each problem's estimated ease.
    """

    def __init__(self, model: RuntimeModel, strategies: Sequence[Strategy], problems: Ints) -> None:
        self.model = model
        self.strategies = list(strategies)
        self.problems = problems
        rows = model.rows(strategies)
        columns = np.searchsorted(model.problems, problems)
        cells = np.ix_(rows, columns)
        has_runs = rows >= 0
        self.state = np.where(has_runs[:, None], model.state[cells], 0)
        for prover, refused in model.refused.items():
            unable = np.outer([strategy.prover == prover for strategy in strategies], refused[problems])
            self.state[unable & (self.state != Cell.SOLVED)] = Cell.FAILED
        self.time = np.where(has_runs[:, None], model.time[cells], 0)
        self.evidence = np.where(has_runs, model.summaries.evidence[rows], 0)
        self.ease = model.summaries.ease[columns]
        solves = model.solved.sum(axis=0)[columns]
        self._shape = (model.settings.ease_shape + model.settings.ease_shape_per_solve * solves).astype(np.float32)
        self._hazards = model.hazards(strategies, problems)
        self._hazards[self.state >= Cell.FAILED] = 0
        self._soonest = np.array([model.soonest_solve.get(strategy.prover, 0.0) for strategy in strategies])
        self._ruled_out = np.einsum("spb,spb->sp", self._hazards, model.bins.exposure(self.time))

    def unseen_hazard(self, times: Floats, members: Ints | slice = slice(None)) -> Floats:
        """Returns the cumulative hazard up to each of `times`, less the part that a censored run has ruled out.

        It is indexed by strategy (those in `members`), time and problem, and is 0 in cells whose outcome is known.
        """
        total = self.model.bins.exposure(times) @ self._hazards[members].transpose(0, 2, 1)
        total[times < self._soonest[members, None]] = 0
        return np.maximum(total - self._ruled_out[members, None, :], 0, out=total)

    def worlds(self, times: Floats, members: Ints | slice = slice(None)) -> Worlds:
        """Returns the failure curves at `times` of the strategies in `members`."""
        state, time = self.state[members], self.time[members]
        seen = np.ones((len(state), len(times), len(self.problems)), np.float32)
        strategy, problem = np.nonzero(state == Cell.SOLVED)
        lateness = np.log(np.maximum(time[strategy, problem], 1e-4))[:, None] - np.log(times)
        seen[strategy, :, problem] = expit(lateness / BLUR)
        return Worlds(seen, self.unseen_hazard(times, members), self._shape)
