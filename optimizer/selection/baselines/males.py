"""MaLeS (Kühlwein and Urban 2015)."""

import numpy as np
from pydantic import Field

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.selection.baselines.published import ByDistance, PublishedOptions, Setting, nearest

_NEIGHBOURS = 200
_MOST_SLICES = 32
_SHORTEST_SHARE = 0.01  # the shortest slice, as a share of the time
_WIDTHS = (0.1, 0.2, 0.4, 0.8)  # kernel widths to tune over, relative to the median distance of the neighbours


class MalesOptions(PublishedOptions, frozen=True):
    presolve: float = Field(0.01, ge=0, le=0.5)  # its quick start strategies


class Males(ByDistance[MalesOptions]):
    """Predicts each strategy's time by kernel regression, and runs the fastest for that long.

    It then drops the training problems that this slice solves, and repeats.
    """

    option_type = MalesOptions

    def learn(self) -> None:
        self._open = np.isfinite(self.times).any(axis=0)
        for row, seconds in self.opening:
            self._open &= self.times[row] > seconds
        super().learn()

    def candidates(self) -> list[Setting]:
        return [{"width": width} for width in _WIDTHS]

    def schedule_for(self, setting: Setting, distances: Floats, seconds: float) -> Slices:
        if not len(near := nearest(np.where(self._open, distances, np.inf), _NEIGHBOURS)):
            return []
        spread = (distances[near] / (setting["width"] * np.median(distances[near]) + 1e-12)) ** 2 / 2
        times = self.times[:, near]
        slices = list[tuple[int, float]]()
        shortest = _SHORTEST_SHARE * seconds
        tried = np.zeros(len(times))
        while seconds > 0 and len(spread) and len(slices) < _MOST_SLICES:
            kernel = np.exp(spread.min() - spread)
            predicted = np.minimum(times, self.scenario.cutoff) @ kernel / kernel.sum()
            row = int(predicted.argmin())
            tried[row] = min(max(predicted[row] * (1 + 1e-6), shortest, 2 * tried[row]), seconds)
            slices.append((row, float(tried[row])))
            seconds = seconds - tried[row]
            left = times[row] > tried[row]
            times = times[:, left]
            spread = spread[left]
        return [*slices[:-1], (slices[-1][0], slices[-1][1] + seconds)] if slices else []
