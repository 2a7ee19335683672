"""The schedule with the fewest timeouts, by mixed-integer programming (aspeed: Hoos et al. 2015)."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from slicewise.optimizer.arrays import Floats

_SLACK = 1 + 1e-9  # the tolerance for rounding errors


class Exact(NamedTuple):
    """The best allocation that the solver found, and how far from optimal it may be."""

    seconds: Floats  # by strategy; 0 for one that does not run
    solved: float  # the total weight of the problems that it solves
    bound: float  # no schedule solves more

    @property
    def gap(self) -> float:
        return (self.bound - self.solved) / self.bound if self.bound else 0.0


def _solved(times: Floats, seconds: Floats, weights: Floats) -> float:
    return float((times <= seconds[:, None]).any(axis=0) @ weights)


def cheapest_first(times: Floats, budget: float, weights: Floats) -> Floats:
    """Returns each strategy's seconds in a greedy schedule, whose slices end exactly on recorded times."""
    order = np.argsort(times, axis=1)
    ends = np.take_along_axis(times, order, axis=1)
    seconds = np.zeros(len(times))
    left = weights.astype(float)
    while left.any():
        added = ends - seconds[:, None]
        fits = (added > 0) & (added <= budget * _SLACK - seconds.sum())
        merit = np.where(fits, left[order].cumsum(axis=1) / np.where(fits, added, 1), 0)
        strategy, place = np.unravel_index(merit.argmax(), merit.shape)
        if not merit[strategy, place]:
            break
        seconds[strategy] = ends[strategy, place]
        left[times[strategy] <= seconds[strategy]] = 0
    return seconds


def _solve(times: Floats, budget: float, weights: Floats, time_limit: float) -> tuple[Floats, float]:
    """Returns each strategy's seconds in the solver's best schedule, and an upper bound on the weight solved.

    A binary variable for each strategy and recorded time (a level) says that the slice lasts at least that long, and a
    continuous one for each problem says that it is solved.
    """
    rows, columns = np.nonzero(np.isfinite(times))
    (owner, end), level = np.unique([rows, times[rows, columns]], axis=1, return_inverse=True)
    levels = len(end)
    problems = times.shape[1]
    later = np.flatnonzero(owner[1:] == owner[:-1]) + 1
    added = end.copy()
    added[later] -= end[later - 1]
    identity = sparse.eye_array(levels, format="csr")
    covers = sparse.coo_array((np.ones(len(rows)), (columns, level.ravel())), shape=(problems, levels))
    matrix = sparse.block_array(
        [
            [-covers, sparse.eye_array(problems)],  # a solved problem needs a level that solves it
            [identity[later] - identity[later - 1], None],  # a level needs the one below it
            [sparse.coo_array(added[None, :] / budget), None],  # all levels fit in the budget
        ]
    )
    result = milp(
        np.concatenate([np.zeros(levels), -weights]),
        integrality=np.arange(levels + problems) < levels,
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(matrix, ub=np.append(np.zeros(problems + len(later)), 1)),
        options={"time_limit": time_limit, "mip_rel_gap": 0},
    )
    seconds = np.zeros(len(times))
    if result.x is not None:
        np.maximum.at(seconds, owner.astype(int), end * (result.x[:levels] > 0.5))
    bound = np.inf if result.mip_dual_bound is None else -result.mip_dual_bound
    return (seconds if seconds.sum() <= budget * _SLACK else np.zeros(len(times))), bound


def fewest_timeouts(times: Floats, budget: float, time_limit: float, weights: Floats | None = None) -> Exact:
    """Shares out `budget` so that the solved problems have the greatest total weight.

    `times` is by strategy and problem, and infinite where there is no solve. The solver gets `time_limit` seconds to
    improve on the greedy schedule, and with 0 it is not called.
    """
    times = np.where(times <= budget * _SLACK, np.maximum(times, budget * 1e-7, dtype=float), np.inf)
    weights = (np.ones(times.shape[1]) if weights is None else weights) * np.isfinite(times).any(axis=0)
    best = cheapest_first(times, budget, weights)
    bound = float(weights.sum())
    if time_limit and _solved(times, best, weights) * _SLACK < bound:
        distinct, which = np.unique(times, axis=1, return_inverse=True)
        found, proved = _solve(distinct, budget, np.bincount(which.ravel(), weights).astype(float), time_limit)
        best = max(best, found, key=lambda seconds: _solved(times, seconds, weights))
        bound = min(bound, proved)
    solved = _solved(times, best, weights)
    whole = np.array_equal(weights, weights.round())
    return Exact(best, solved, max(float(np.floor(bound + 1e-6)) if whole else bound, solved))
