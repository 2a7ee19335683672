"""One posterior draw of the low-rank model, and what it predicts."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.special import log_ndtr

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.bins import TimeBins
from slicewise.optimizer.model.lowrank.gibbs import MAIN, SLOPE, TASTES

# The logarithm of the chance to outlast a bin, tabulated by mean score.
_WIDEST_SCORE = 5
_STEPS_PER_UNIT = 64
_LOG_SURVIVAL = log_ndtr(-np.arange(-_WIDEST_SCORE, _WIDEST_SCORE, 1 / _STEPS_PER_UNIT)).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def _log_failure(base: Floats, slopes: Floats, levels: Floats, ends: Floats, table: Floats, out: Floats) -> None:
    """Fills `out`, by strategy, time and problem. `levels` is by bin and problem, and `slopes` by strategy and bin."""
    bins = math.ceil(ends.max())
    terms = np.empty((bins, base.shape[1]), np.float32)
    before = np.zeros((bins + 1, base.shape[1]), np.float32)
    for row in range(len(base)):
        for index in range(bins):
            for column in range(base.shape[1]):
                score = base[row, column] + slopes[row, index] + levels[index, column]
                terms[index, column] = table[
                    min(max(int((score + _WIDEST_SCORE) * _STEPS_PER_UNIT), 0), len(table) - 1)
                ]
                before[index + 1, column] = before[index, column] + terms[index, column]
        for time in range(len(ends)):
            index = min(int(ends[time]), bins - 1)
            share = np.float32(ends[time] - index)
            for column in range(base.shape[1]):
                out[row, time, column] = before[index, column] + share * terms[index, column]


@dataclass(frozen=True)
class Draw:
    """The parameters that `gibbs` describes. Strategies and problems are in the order of the run table."""

    bins: TimeBins
    levels: Floats
    lateness: Floats
    effects: Floats  # a vector for each option value, which a strategy's vector includes if it has the value
    strategies: Floats
    problems: Floats

    def failure(self, vectors: Floats, problems: Ints, times: Floats) -> Floats:
        """Returns the chance of no solve, by strategy, time and problem."""
        theirs = self.problems[problems]
        base = vectors[:, TASTES:] @ theirs[:, TASTES:].T + vectors[:, MAIN, None] + theirs[:, MAIN]
        slopes = np.outer(vectors[:, SLOPE], self.lateness)
        levels = np.outer(self.lateness, theirs[:, SLOPE]) + self.levels[:, None]
        logs = np.empty((len(vectors), len(times), len(problems)), np.float32)
        _log_failure(base, slopes, levels, self.bins.position(times), _LOG_SURVIVAL, logs)
        return np.exp(logs, out=logs)

    def chances(self, vectors: Floats, problems: Ints, seconds: float) -> Floats:
        """Returns the chance of a solve within `seconds`, by strategy and problem."""
        return 1 - self.failure(vectors, problems, np.array([seconds]))[:, 0]
