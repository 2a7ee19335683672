"""Schedulers that optimise for the nearest training problems: ISA, CPHydra and 3S."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.scheduling.exact import fewest_timeouts
from slicewise.optimizer.selection.base import SchedulerOptions
from slicewise.optimizer.selection.baselines.published import Published, PublishedOptions, nearest
from slicewise.optimizer.selection.scenario import Probed
from slicewise.optimizer.selection.static import shortest_first


class NearestOptions(PublishedOptions, frozen=True):
    k: int | None = Field(None, ge=1)
    time_limit: float = Field(0.8, ge=0)  # of the exact solver, for one problem


class _Nearest(Published[NearestOptions]):
    option_type: ClassVar[type[SchedulerOptions]] = NearestOptions
    _ks: ClassVar[Sequence[int]]

    def learn(self) -> None:
        """The solver's greedy start stands in for it while k is tuned."""
        self._k = self.tuned([self.options.k] if self.options.k else self._ks, partial(self._for_k, time_limit=0))
        self.settings = {"k": self._k}

    def _for_k(self, k: int, distances: Floats, seconds: float, time_limit: float) -> Slices:
        near = nearest(distances, k)
        return self._schedule(near, distances[near], seconds, time_limit)

    @abstractmethod
    def _schedule(self, near: Ints, distances: Floats, seconds: float, time_limit: float) -> Slices: ...

    def choose(self, features: Floats, seconds: Floats) -> Sequence[Slices]:
        pairs = zip(self.distances(features), seconds, strict=True)
        return [self._for_k(self._k, distances, left, self.options.time_limit) for distances, left in pairs]


class Isa(_Nearest):
    """Instance-specific aspeed (Lindauer, Bergdoll and Hutter 2016)."""

    _ks = (2, 5, 10, 16, 25, 40)

    def informative(self, probed: Probed) -> Bools:
        solved = np.isfinite(self.scenario.times)
        return super().informative(probed) & solved.any(axis=0) & ~solved.all(axis=0)

    def _schedule(self, near: Ints, distances: Floats, seconds: float, time_limit: float) -> Slices:
        return shortest_first(fewest_timeouts(self.times[:, near], seconds, time_limit).seconds, seconds)


class CpHydra(_Nearest):
    """O'Mahony et al. 2008."""

    _ks = (10,)

    def _schedule(self, near: Ints, distances: Floats, seconds: float, time_limit: float) -> Slices:
        exact = fewest_timeouts(self.times[:, near], seconds, time_limit, 1 / (1 + distances))
        return shortest_first(exact.seconds, seconds)


class ThreeSOptions(NearestOptions, frozen=True):
    presolve: float = Field(0.1, ge=0, le=0.5)


class ThreeS(_Nearest):
    """Kadioglu et al. 2011."""

    option_type, _ks = ThreeSOptions, (1, 3, 6, 12, 25, 50)

    def _schedule(self, near: Ints, distances: Floats, seconds: float, time_limit: float) -> Slices:
        return [(int(self.par10[:, near].sum(axis=1).argmin()), seconds)]
