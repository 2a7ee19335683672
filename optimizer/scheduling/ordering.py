"""Orders slices for the least expected time.

`failure[i, p]` is the chance that slice i fails column p, and `spent[i, p]` the seconds that it is expected to run.
"""

import numpy as np
from numba import njit

from slicewise.optimizer.arrays import Floats, Ints

_WORTH_MOVING = 1e-4  # the share of the expected time that a move must save


def time_spent(failure: Floats, times: Floats) -> Floats:
    """Returns the expected length of a run that is cut off at each of `times`: the integral of its failure curve.

    `failure` and the result are indexed by strategy, time and column.
    """
    before = np.concatenate([np.ones_like(failure[:, :1]), failure[:, :-1]], axis=1)
    return np.cumsum((before + failure) * (np.diff(times, prepend=0) / 2).astype(np.float32)[:, None], axis=1)


def reaching(failure: Floats, weights: Floats) -> Floats:
    """Returns each column's unsolved weight before each slice and, in a last row, after them all."""
    return np.vstack([weights, failure]).cumprod(axis=0)


@njit(cache=True, nogil=True, fastmath=True)
def _best_place(failure: Floats, spent: Floats, weights: Floats, others: Ints, moved: int) -> Floats:
    """Returns the expected time with the slice `moved` placed before each of `others`, and then after them all."""
    ahead = np.zeros((len(others) + 1, len(weights)), np.float32)
    for place in range(len(others) - 1, -1, -1):
        ahead[place] = spent[others[place]] + failure[others[place]] * ahead[place + 1]
    times = np.empty(len(others) + 1)
    left = weights.copy()
    behind = 0.0
    for place in range(len(times)):
        times[place] = behind + (left * (spent[moved] + failure[moved] * ahead[place])).sum()
        if place < len(others):
            behind += (left * spent[others[place]]).sum()
            left *= failure[others[place]]
    return times


def quickest_first(failure: Floats, spent: Floats, weights: Floats) -> list[int]:
    """Returns the slices' indices in the order to run them.

    They are sorted greedily by gain per expected second. Then single slices move for as long as that saves time.
    """
    failure, spent, weights = (np.ascontiguousarray(array, np.float32) for array in (failure, spent, weights))
    waiting = list(range(len(failure)))
    left = weights
    order = []
    while waiting:
        best = int((((1 - failure[waiting]) @ left) / (spent[waiting] @ left + 1e-30)).argmax())
        left = left * failure[waiting[best]]
        order.append(waiting.pop(best))
    improved = len(order) > 2
    while improved:
        improved = False
        for moved in list(order):
            others = [index for index in order if index != moved]
            times = _best_place(failure, spent, weights, np.array(others), moved)
            if times.min() < times[order.index(moved)] * (1 - _WORTH_MOVING):
                others.insert(int(times.argmin()), moved)
                order, improved = others, True
    return order
