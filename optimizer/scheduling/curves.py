"""Failure curves: the chance that a strategy has not solved a problem after some time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.simulator import Slices, padded
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.ordering import time_spent

_EVALUATED_TIMES = 12  # the points at which `expected_outcomes` evaluates the curves
_TRACE_RATIO = 1.7  # the ratio of successive times at which `trace` evaluates them
# Solve times are clipped to these multiples of the longest time asked for, or single precision would overflow.
_EARLIEST = 1e-4
_LATEST = 1e2


class Curves(ABC):
    """Failure curves for some strategies on some problems, as arrays indexed by strategy, time and column.

    A world is one equally likely assumption about what is not known, such as how hard each problem is. The columns are
    all problems in the first world, then all problems in the second, and so on.
    """

    families: Ints  # each problem's family
    reach_budget: bool  # whether runs reach the budget; if not, cross-validation would only test the model's guesses

    @property
    @abstractmethod
    def worlds(self) -> int:
        """The number of worlds."""

    @abstractmethod
    def cautious(self, frame: Frame, lengths: Ints) -> Floats:
        """Returns the curves to choose slices by, for all strategies, at `lengths` steps of the frame's grid.

        They may understate what has not been measured, so that the choice does not rest on guesses.
        """

    @abstractmethod
    def expected(self, rows: Sequence[int], times: Floats) -> Floats:
        """Returns the curves to score chosen slices by: the best estimate for the strategies `rows` at `times`."""

    def spread(self, weights: Floats | Bools) -> Floats:
        """Turns weights of problems into weights of columns, shared equally among the worlds."""
        return np.tile(weights.astype(float), self.worlds) / self.worlds


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _log_logistic(needed: Floats, given: Floats, chance: Floats) -> Floats:
    """Returns 1 - chance * given / (needed + given), by strategy, time and column."""
    strategies, worlds, problems = needed.shape
    failure = np.empty((strategies, given.shape[1], worlds, problems), np.float32)
    for row, time, world in np.ndindex(failure.shape[:3]):
        for problem in range(problems):
            share = given[row, time] / (needed[row, world, problem] + given[row, time])
            failure[row, time, world, problem] = np.float32(1) - chance[row, problem] * min(share, np.float32(1))
    return failure.reshape(strategies, given.shape[1], worlds * problems)


@dataclass
class Outlook(Curves):
    """Curves from two matrices, by strategy and problem: with probability `chance`, a solve comes at about `time`.

        failure(t) = 1 - chance / (1 + (scale * time / t)^(1 / blur))

    So the solve time is log-logistic. There is one world for each of `scales`. A measured cell has chance 1 or 0.
    """

    time: Floats
    chance: Floats
    families: Ints
    blur: float = 0.12
    scales: Sequence[float] = (1.0,)
    reach_budget: bool = True

    @classmethod
    def measured(cls, solve: Floats, families: Ints) -> "Outlook":
        """Returns the curves of a complete matrix of solve times, in which infinity means unsolved."""
        return cls(solve.astype(np.float32), np.isfinite(solve).astype(np.float32), families)

    def on(self, problems: Ints | Bools) -> "Outlook":
        """Returns the curves of some problems only."""
        time, chance = self.time[:, problems], self.chance[:, problems]
        return replace(self, time=time, chance=chance, families=self.families[problems])

    @property
    def worlds(self) -> int:
        return len(self.scales)

    def cautious(self, frame: Frame, lengths: Ints) -> Floats:
        return self.expected(range(len(self.time)), lengths * frame.grid)

    def expected(self, rows: Sequence[int], times: Floats) -> Floats:
        """As `Curves.expected`, but `times` may also be a matrix with separate times for each of `rows`."""
        unit = np.float32(times.max())
        power = np.float32(1 / self.blur)
        scaled = self.time[list(rows), None] * (np.array(self.scales, np.float32) / unit)[:, None]
        needed = np.clip(scaled, _EARLIEST, _LATEST) ** power
        given = np.empty((len(rows), times.shape[-1]), np.float32)
        given[:] = (times / unit) ** power
        return _log_logistic(
            np.ascontiguousarray(needed, np.float32), given, np.ascontiguousarray(self.chance[list(rows)], np.float32)
        )

    def solves_within(self, within: float | np.float32) -> Floats:
        """Returns the chance of a solve within so many seconds, by strategy and problem, without the blur."""
        return self.chance * (self.time <= within)


def trace(curves: Curves, rows: Ints, seconds: Floats) -> tuple[Floats, Floats]:
    """Returns, by slice and column, the chance that the slice fails and the seconds that it is expected to run.

    Slice i runs the strategy `rows[i]` for `seconds[i]`.
    """
    used = np.unique(rows)
    count = int(np.log(8 * seconds.max() / seconds.min()) / np.log(_TRACE_RATIO)) + 2
    times = seconds.max() * _TRACE_RATIO ** np.arange(1.0 - count, 1)
    failure = curves.expected(used.tolist(), times)
    positions = np.interp(seconds, times, np.arange(count))
    at = np.searchsorted(used, rows)[:, None], positions[:, None], np.arange(failure.shape[2])
    return between(failure, *at), between(time_spent(failure, times), *at)


def expected_outcomes(curves: Curves, schedules: Sequence[Slices], problems: Ints) -> tuple[Floats, Floats]:
    """Returns, by world and problem, the chance of staying unsolved and the expected seconds.

    Each of `problems` runs its own entry of `schedules`, on one core.
    """
    rows, seconds = padded(schedules)
    left = np.ones((curves.worlds, len(problems)))
    spent = np.zeros((curves.worlds, len(problems)))
    if not seconds.any():
        return left, spent
    used, rows = np.unique(rows, return_inverse=True)
    times = np.geomspace(seconds[seconds > 0].min() / 2, seconds.max(), _EVALUATED_TIMES)
    columns = np.arange(curves.worlds)[:, None] * len(curves.families) + problems
    failure = curves.expected(used.tolist(), times)[:, :, columns.ravel()]
    integrals = time_spent(failure, times)
    columns = np.arange(columns.size).reshape(columns.shape)
    for row, length in zip(rows.reshape(seconds.shape), seconds, strict=True):
        at = row, np.interp(length, times, np.arange(len(times))), columns
        spent += left * between(integrals, *at) * (length > 0)
        left *= np.where(length > 0, between(failure, *at), 1)
    return left, spent


def between(curves: Floats, rows: Ints, positions: Floats, columns: Ints) -> Floats:
    """Interpolates `curves` at fractional `positions` on the time axis. The three indices are broadcast together."""
    low = positions.astype(int)
    share = positions % 1
    return curves[rows, low, columns] * (1 - share) + curves[rows, np.ceil(positions).astype(int), columns] * share
