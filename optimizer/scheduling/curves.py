"""Failure curves: the chance that a strategy has not solved a problem after some time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.simulator import Slices, padded
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.ordering import time_spent

_JUDGED_TIMES, _TRACE_RATIO = 12, 1.7
_EARLIEST, _LATEST = 1e-4, 1e2  # of the longest time asked for; past these, single precision would overflow


class Curves(ABC):
    """Arrays are indexed by strategy, time and column. The columns are the problems, once for each of some worlds."""

    families: Ints  # by problem
    reach_budget: bool  # the curves are measured up to the budget, so that cross-validation tests more than a model

    @property
    @abstractmethod
    def worlds(self) -> int: ...

    @abstractmethod
    def cautious(self, frame: Frame, lengths: Ints) -> Floats:
        """For choosing slices of these lengths, in steps of the frame's grid."""

    @abstractmethod
    def expected(self, rows: Sequence[int], times: Floats) -> Floats:
        """For judging slices that were chosen."""

    def spread(self, weights: Floats | Bools) -> Floats:
        """From problems to columns."""
        return np.tile(weights.astype(float), self.worlds) / self.worlds


@dataclass
class Outlook(Curves):
    """With `chance`, a strategy solves a problem in about `time`. For a measured cell the chance is 1 or 0.

    A time stands for a logistic spread of scale `blur` around its logarithm. In each world, all times are scaled alike.
    """

    time: Floats
    chance: Floats
    families: Ints
    blur: float = 0.12
    scales: Sequence[float] = (1.0,)
    reach_budget: bool = True

    @classmethod
    def measured(cls, solve: Floats, families: Ints) -> "Outlook":
        return cls(solve.astype(np.float32), np.isfinite(solve).astype(np.float32), families)

    def on(self, problems: Ints | Bools) -> "Outlook":
        time, chance = self.time[:, problems], self.chance[:, problems]
        return replace(self, time=time, chance=chance, families=self.families[problems])

    @property
    def worlds(self) -> int:
        return len(self.scales)

    def cautious(self, frame: Frame, lengths: Ints) -> Floats:
        return self.expected(range(len(self.time)), lengths * frame.grid)

    def expected(self, rows: Sequence[int], times: Floats) -> Floats:
        """`times` may also have a row for each of `rows`."""
        unit, power, rows = np.float32(times.max()), np.float32(1 / self.blur), list(rows)
        scaled = np.hstack([self.time[rows] * np.float32(scale / unit) for scale in self.scales])
        needed, given = np.clip(scaled, _EARLIEST, _LATEST) ** power, (times / unit).astype(np.float32) ** power
        failure = needed[:, None, :] + given[..., None]
        np.divide(given[..., None], failure, out=failure)
        failure *= np.tile(self.chance[rows], self.worlds)[:, None, :]
        return np.subtract(1, failure, out=failure)

    def solves_within(self, within: float | np.float32) -> Floats:
        return self.chance * (self.time <= within)


def trace(curves: Curves, rows: Ints, seconds: Floats) -> tuple[Floats, Floats]:
    """By slice and column: the chance that it fails, and the seconds that it is expected to run."""
    used, count = np.unique(rows), int(np.log(8 * seconds.max() / seconds.min()) / np.log(_TRACE_RATIO)) + 2
    times = seconds.max() * _TRACE_RATIO ** np.arange(1.0 - count, 1)
    failure, positions = curves.expected(used.tolist(), times), np.interp(seconds, times, np.arange(count))
    at = np.searchsorted(used, rows)[:, None], positions[:, None], np.arange(failure.shape[2])
    return between(failure, *at), between(time_spent(failure, times), *at)


def expected_outcomes(curves: Curves, schedules: Sequence[Slices], problems: Ints) -> tuple[Floats, Floats]:
    """By world and problem, each with its own schedule: the chance of staying unsolved, and the expected seconds."""
    rows, seconds = padded(schedules)
    left, spent = np.ones((curves.worlds, len(problems))), np.zeros((curves.worlds, len(problems)))
    if not seconds.any():
        return left, spent
    used, rows = np.unique(rows, return_inverse=True)
    times = np.geomspace(seconds[seconds > 0].min() / 2, seconds.max(), _JUDGED_TIMES)
    columns = np.arange(curves.worlds)[:, None] * len(curves.families) + problems
    failure = curves.expected(used.tolist(), times)[:, :, columns.ravel()]
    integrals, columns = time_spent(failure, times), np.arange(columns.size).reshape(columns.shape)
    for row, length in zip(rows.reshape(seconds.shape), seconds, strict=True):
        at = row, np.interp(length, times, np.arange(len(times))), columns
        spent += left * between(integrals, *at) * (length > 0)
        left *= np.where(length > 0, between(failure, *at), 1)
    return left, spent


def between(curves: Floats, rows: Ints, positions: Floats, columns: Ints) -> Floats:
    """Values at fractional positions on the axis of time. The three indices are broadcast together."""
    low, share = positions.astype(int), positions % 1
    return curves[rows, low, columns] * (1 - share) + curves[rows, np.ceil(positions).astype(int), columns] * share
