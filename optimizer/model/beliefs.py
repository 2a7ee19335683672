"""The model's predictions, joined with what the runs themselves have shown."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, gammaincinv

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.base import RuntimeModel
from slicewise.optimizer.runs.table import Cell
from slicewise.optimizer.values import Strategy

_BLUR = 0.12  # a measured time stands for a logistic spread of this scale around its logarithm
# The shape of a problem's hidden ease. The smaller it is, the more its unseen cells go together.
_EASE_SHAPE, _SHAPE_PER_SOLVE = 0.2, 0.2


class Worlds:
    """Failure curves in which a problem's unseen cells fail together, as they do in truth.

    Each problem has a hidden ease, gamma-distributed with mean 1, that scales all its unseen hazards; given that, the
    cells are independent. Without it, many short slices would seem to solve everything.
    """

    def __init__(self, seen: Floats, unseen: Floats, shape: Floats) -> None:
        self._seen, self._shape = seen, shape
        # The hazard at ease 1 that leaves each cell's own chance as the model gave it.
        self._hazard = shape * np.expm1(np.minimum(unseen / shape, 60))

    def at(self, ranks: Floats, skill: Floats | float = 1.0) -> Floats:
        """`ranks` is each problem's quantile of ease, and `skill` scales each strategy's unseen hazards."""
        ease = (gammaincinv(self._shape, ranks) / self._shape).astype(np.float32)
        failure = self._hazard * -(np.reshape(skill, (-1, 1, 1)).astype(np.float32) * ease)
        np.exp(failure, out=failure)
        failure *= self._seen
        return failure


def spread_ranks(worlds: int, problems: int, rng: np.random.Generator) -> Floats:
    """For each problem, evenly spaced quantiles."""
    return (np.arange(worlds)[:, None] + rng.random(problems)) / worlds


class Beliefs:
    """About some strategies on some problems. Curves are indexed by strategy, time and problem."""

    def __init__(self, model: RuntimeModel, strategies: Sequence[Strategy], problems: Ints) -> None:
        self.model, self.strategies, self.problems = model, list(strategies), problems
        rows, columns = model.rows(strategies), np.searchsorted(model.problems, problems)
        cells, old = np.ix_(rows, columns), rows[:, None] >= 0
        self.state, self.time = model.state[cells] * old, model.time[cells] * old
        self.evidence, self.ease = model.summaries.evidence[rows] * (rows >= 0), model.summaries.ease[columns]
        self._shape = (_EASE_SHAPE + _SHAPE_PER_SOLVE * model.solved.sum(axis=0)[columns]).astype(np.float32)
        self._hazards = model.hazards(strategies, problems)
        self._hazards[self.state >= Cell.FAILED] = 0
        self._ruled_out = np.einsum("spb,spb->sp", self._hazards, model.bins.exposure(self.time))

    def unseen_hazard(self, times: Floats, members: Ints | slice = slice(None)) -> Floats:
        """The cumulative hazard beyond what a timeout has ruled out. It is 0 in cells whose outcome is known."""
        total = self.model.bins.exposure(times) @ self._hazards[members].transpose(0, 2, 1)
        return np.maximum(total - self._ruled_out[members, None, :], 0, out=total)

    def worlds(self, times: Floats, members: Ints | slice = slice(None)) -> Worlds:
        state, time = self.state[members], self.time[members]
        seen = np.ones((len(state), len(times), len(self.problems)), np.float32)
        strategy, problem = np.nonzero(state == Cell.SOLVED)
        lateness = np.log(np.maximum(time[strategy, problem], 1e-4))[:, None] - np.log(times)
        seen[strategy, :, problem] = expit(lateness / _BLUR)
        return Worlds(seen, self.unseen_hazard(times, members), self._shape)
