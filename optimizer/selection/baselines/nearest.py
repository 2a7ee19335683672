"""Schedulers that optimise for the nearest training problems: ISA, CPHydra and 3S."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from slicewise.optimizer.arrays import Bools, Floats
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.scheduling.exact import fewest_timeouts
from slicewise.optimizer.selection.base import SchedulerOptions
from slicewise.optimizer.selection.baselines.published import ByDistance, PublishedOptions, Setting, nearest
from slicewise.optimizer.selection.scenario import Probed
from slicewise.optimizer.selection.static import shortest_first


class NearestOptions(PublishedOptions, frozen=True):
    k: int | None = Field(None, ge=1)  # the number of neighbours; tuned if it is not given
    time_limit: float = Field(0.8, ge=0)  # the exact solver's seconds for one problem


class _Nearest(ByDistance[NearestOptions]):
    option_type: ClassVar[type[SchedulerOptions]] = NearestOptions
    _ks: ClassVar[Sequence[int]]  # the values of k to tune over

    def candidates(self) -> list[Setting]:
        return [{"k": k} for k in ([self.options.k] if self.options.k else self._ks)]

    def learn(self) -> None:
        self._time_limit = 0.0  # while k is tuned, the greedy schedule stands in for the exact one
        super().learn()
        self._time_limit = self.options.time_limit


class Isa(_Nearest):
    """Instance-specific aspeed (Lindauer, Bergdoll and Hutter 2016)."""

    _ks = (2, 5, 10, 16, 25, 40)

    def informative(self, probed: Probed) -> Bools:
        solved = np.isfinite(self.scenario.times)
        return super().informative(probed) & solved.any(axis=0) & ~solved.all(axis=0)

    def schedule_for(self, setting: Setting, distances: Floats, seconds: float) -> Slices:
        near = nearest(distances, setting["k"])
        return shortest_first(fewest_timeouts(self.times[:, near], seconds, self._time_limit).seconds, seconds)


class CpHydra(_Nearest):
    """The schedule that solves most neighbours, with nearer ones weighing more (O'Mahony et al. 2008)."""

    _ks = (10,)

    def schedule_for(self, setting: Setting, distances: Floats, seconds: float) -> Slices:
        near = nearest(distances, setting["k"])
        exact = fewest_timeouts(self.times[:, near], seconds, self._time_limit, 1 / (1 + distances[near]))
        return shortest_first(exact.seconds, seconds)


class ThreeSOptions(NearestOptions, frozen=True):
    presolve: float = Field(0.1, ge=0, le=0.5)


class ThreeS(_Nearest):
    """A static pre-schedule, and then the solver with the least PAR10 on the neighbours (Kadioglu et al. 2011)."""

    option_type = ThreeSOptions
    _ks = (1, 3, 6, 12, 25, 50)

    def schedule_for(self, setting: Setting, distances: Floats, seconds: float) -> Slices:
        return [(int(self.par10[:, nearest(distances, setting["k"])].sum(axis=1).argmin()), seconds)]
