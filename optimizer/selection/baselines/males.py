"""MaLeS (Kühlwein and Urban 2015)."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.selection.baselines.published import Published, PublishedOptions, nearest

_NEIGHBOURS, _MOST_SLICES = 200, 32
_SHORTEST_SHARE = 0.01  # of the time, for a slice
_WIDTHS = (0.1, 0.2, 0.4, 0.8)  # of the kernel, over the median distance to the neighbours


class MalesOptions(PublishedOptions, frozen=True):
    presolve: float = Field(0.01, ge=0, le=0.5)  # its quick start strategies


class Males(Published[MalesOptions]):
    """Runs the strategy that is predicted fastest for that long, drops the problems that this solves, and repeats."""

    option_type = MalesOptions

    def learn(self) -> None:
        self._open = np.isfinite(self.times).any(axis=0)
        for row, seconds in self.opening:
            self._open &= self.times[row] > seconds
        self._width = self.tuned(_WIDTHS, self._schedule)
        self.settings = {"width": self._width}

    def _schedule(self, width: float, distances: Floats, seconds: float) -> Slices:
        if not len(near := nearest(np.where(self._open, distances, np.inf), _NEIGHBOURS)):
            return []
        spread = (distances[near] / (width * np.median(distances[near]) + 1e-12)) ** 2 / 2
        times, slices = self.times[:, near], list[tuple[int, float]]()
        shortest, tried = _SHORTEST_SHARE * seconds, np.zeros(len(times))
        while seconds > 0 and len(spread) and len(slices) < _MOST_SLICES:
            kernel = np.exp(spread.min() - spread)
            predicted = np.minimum(times, self.scenario.cutoff) @ kernel / kernel.sum()
            row = int(predicted.argmin())
            tried[row] = min(max(predicted[row] * (1 + 1e-6), shortest, 2 * tried[row]), seconds)
            slices.append((row, float(tried[row])))
            seconds, left = seconds - tried[row], times[row] > tried[row]
            times, spread = times[:, left], spread[left]
        return [*slices[:-1], (slices[-1][0], slices[-1][1] + seconds)] if slices else []

    def choose(self, features: Floats, seconds: Floats) -> Sequence[Slices]:
        return [self._schedule(self._width, *pair) for pair in zip(self.distances(features), seconds, strict=True)]
