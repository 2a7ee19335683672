"""The base class of failure curves that come from a model of a campaign's sparse, short runs."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.scheduling.curves import Curves, Outlook
from slicewise.optimizer.values import Strategy


def typical_run(seconds: Floats) -> float:
    """Returns the mean length of these runs, weighted by length."""
    return max(float((seconds**2).sum() / max(seconds.sum(), 1e-9)), 1e-3)


def outlook_times(horizon: float) -> Floats:
    return horizon * 0.5 ** np.arange(10, -1, -1)


def chance_and_time(solved_by: Floats, times: Floats) -> tuple[Floats, Floats]:
    """Reduces chances of a solve, by strategy, time and problem, to the last chance and the geometric mean time."""
    chance = solved_by[:, -1]
    midpoints = np.log(times * 0.7)  # of the intervals that end at `times`
    return chance, np.exp(midpoints @ np.diff(solved_by, axis=1, prepend=np.float32(0)) / np.maximum(chance, 1e-12))


class FittedCurves(Curves):
    """The curves of the leading `strategies` on a sample of the run table's `problems`."""

    strategies: list[Strategy]
    problems: Ints
    typical_run: float

    def expected(self, rows: Sequence[int], times: Floats) -> Floats:
        return self.expected_of([self.strategies[row] for row in rows], times)

    @abstractmethod
    def expected_of(self, strategies: Sequence[Strategy], times: Floats) -> Floats:
        """Returns the model's own chances for any strategies, whether or not they are among the leading ones."""

    @abstractmethod
    def outlook(self, budget: float) -> Outlook:
        """Returns the cautious curves as an `Outlook`, with times scaled so that the horizon falls on `budget`."""
