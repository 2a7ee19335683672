"""SUNNY (Amadini, Gabbrielli and Mauro 2014), and its tuned form."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from pydantic import Field

from slicewise.optimizer.arrays import Bools, Floats
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.selection.baselines.published import ByDistance, Published, PublishedOptions, Setting, nearest
from slicewise.optimizer.selection.scenario import Probed

_BEAM = 32  # the partial sets that the search keeps


def smallest_cover(solved: Bools, par10: Floats, most: int) -> list[int]:
    """Returns the fewest solvers, up to `most`, that solve the most problems, by beam search.

    `solved` is by solver and problem. `par10` has each solver's total, and breaks ties.
    """
    solves = solved.astype(np.float32)
    sets = np.empty((1, 0), int)
    left = np.atleast_2d(solved.any(axis=0))
    slowness = par10 / (par10.sum() + 1e-30)  # below 1 for any set, so it only breaks ties
    while left[0].any() and sets.shape[1] < most:
        gains = left @ solves.T
        loss = (left.sum(axis=1) + slowness[sets].sum(axis=1))[:, None] - gains + slowness
        parent, solver = np.divmod(np.argsort(np.where(gains > 0, loss, np.inf), axis=None)[:_BEAM], len(solved))
        useful = gains[parent, solver] > 0
        sets = np.column_stack([sets[parent], solver])[useful]
        left = (left[parent] & ~solved[solver])[useful]
    return sets[0].tolist()


class SunnyOptions(PublishedOptions, frozen=True):
    k: int | None = Field(None, ge=1)
    solvers: int | None = Field(None, ge=1)


class Sunny(ByDistance[SunnyOptions]):
    """Splits the time into equal slots, on the smallest set of solvers that solves most of the k nearest problems.

    A solver gets a slot for each neighbour that it solves, and the single best solver one for each that is left.
    """

    option_type = SunnyOptions
    feature_share = 1.0  # the original program never cuts feature computation short

    def normalised(self, features: Floats, training: Floats) -> Floats:
        """Scales as the original program does: from -1 to 1, with -1 for a missing feature."""
        low = np.nanmin(training, axis=0)
        high = np.nanmax(training, axis=0)
        return np.nan_to_num(2 * (features - low) / (high - low) - 1, nan=-1).clip(-1, 1)

    def informative(self, probed: Probed) -> Bools:
        return np.ones_like(probed.solved)

    def _grid(self) -> tuple[Sequence[int], Sequence[int]]:
        """Returns the values to tune over, for k and for the most solvers."""
        return [max(round(len(self.scenario) ** 0.5), 1)], [len(self.times)]

    def candidates(self) -> list[Setting]:
        ks, sizes = self._grid()
        given = self.options
        pairs = product([given.k] if given.k else ks, [given.solvers] if given.solvers else sizes)
        return [{"k": k, "solvers": size} for k, size in pairs]

    def schedule_for(self, setting: Setting, distances: Floats, seconds: float) -> Slices:
        near = nearest(distances, setting["k"])
        solved = np.isfinite(self.times[:, near])
        par10 = self.par10[:, near].sum(axis=1)
        members = smallest_cover(solved, par10, setting["solvers"])
        slots = np.zeros(len(solved))
        slots[members] = solved[members].sum(axis=1)
        slots[self.scenario.single_best] += (~solved[members].any(axis=0)).sum()
        return [(int(row), seconds * slots[row] / slots.sum()) for row in np.argsort(par10) if slots[row]]


class TunedSunny(Sunny):
    """SUNNY with k and the number of solvers tuned, and with features treated as in the other published schedulers."""

    normalised = Published.normalised
    informative = Published.informative
    feature_share = Published.feature_share

    def _grid(self) -> tuple[Sequence[int], Sequence[int]]:
        return (1, 3, 6, 12, 25, 50, 100), sorted({min(size, len(self.times)) for size in (1, 2, 3, 6)})
