"""SUNNY (Amadini, Gabbrielli and Mauro 2014), and its tuned form."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from pydantic import Field

from slicewise.optimizer.arrays import Bools, Floats
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.selection.baselines.published import Published, PublishedOptions, nearest
from slicewise.optimizer.selection.scenario import Probed

_BEAM = 32


def smallest_cover(solved: Bools, par10: Floats, most: int) -> list[int]:
    """The fewest solvers, up to `most`, that solve the most problems; of those, the quickest. A beam search."""
    solves, sets, left = solved.astype(np.float32), np.empty((1, 0), int), np.atleast_2d(solved.any(axis=0))
    slowness = par10 / (par10.sum() + 1e-30)  # below 1 for any set, so it only breaks ties
    while left[0].any() and sets.shape[1] < most:
        gains = left @ solves.T
        loss = (left.sum(axis=1) + slowness[sets].sum(axis=1))[:, None] - gains + slowness
        parent, solver = np.divmod(np.argsort(np.where(gains > 0, loss, np.inf), axis=None)[:_BEAM], len(solved))
        useful = gains[parent, solver] > 0
        sets, left = np.column_stack([sets[parent], solver])[useful], (left[parent] & ~solved[solver])[useful]
    return sets[0].tolist()


class SunnyOptions(PublishedOptions, frozen=True):
    k: int | None = Field(None, ge=1)
    solvers: int | None = Field(None, ge=1)


class Sunny(Published[SunnyOptions]):
    """A solver gets a slot for each neighbour that it solves, and the backup solver one for each that is left."""

    option_type = SunnyOptions
    feature_share = 1.0  # the original program never stops them

    def normalised(self, features: Floats, training: Floats) -> Floats:
        """As in the original program: from -1 to 1, and -1 where a feature is missing."""
        low, high = np.nanmin(training, axis=0), np.nanmax(training, axis=0)
        return np.nan_to_num(2 * (features - low) / (high - low) - 1, nan=-1).clip(-1, 1)

    def informative(self, probed: Probed) -> Bools:
        return np.ones_like(probed.solved)

    def _candidates(self) -> tuple[Sequence[int], Sequence[int]]:
        return [max(round(len(self.scenario) ** 0.5), 1)], [len(self.times)]

    def learn(self) -> None:
        (ks, sizes), given = self._candidates(), self.options
        grid = product([given.k] if given.k else ks, [given.solvers] if given.solvers else sizes)
        self._setting = self.tuned(list(grid), self._schedule)
        self.settings = dict(zip(("k", "solvers"), self._setting, strict=True))

    def _schedule(self, setting: tuple[int, int], distances: Floats, seconds: float) -> Slices:
        near = nearest(distances, setting[0])
        solved, par10 = np.isfinite(self.times[:, near]), self.par10[:, near].sum(axis=1)
        members, slots = smallest_cover(solved, par10, setting[1]), np.zeros(len(solved))
        slots[members] = solved[members].sum(axis=1)
        slots[self.scenario.single_best] += (~solved[members].any(axis=0)).sum()
        return [(int(row), seconds * slots[row] / slots.sum()) for row in np.argsort(par10) if slots[row]]

    def choose(self, features: Floats, seconds: Floats) -> Sequence[Slices]:
        return [self._schedule(self._setting, *pair) for pair in zip(self.distances(features), seconds, strict=True)]


class TunedSunny(Sunny):
    """With the other published systems' treatment of features."""

    normalised, informative, feature_share = Published.normalised, Published.informative, Published.feature_share

    def _candidates(self) -> tuple[Sequence[int], Sequence[int]]:
        return (1, 3, 6, 12, 25, 50, 100), sorted({min(size, len(self.times)) for size in (1, 2, 3, 6)})
