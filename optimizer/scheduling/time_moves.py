"""A local search that moves equal units of time between strategies. It suits schedules for a few problems."""

import numpy as np
from numba import njit

from slicewise.optimizer.arrays import Floats, Ints

# A move must lower the loss by more than these shares of the loss and of the total weight together.
_WORTH_MOVING = 1e-4
_NEGLIGIBLE = 1e-6


@njit(cache=True, nogil=True, fastmath=True)
def _weighted(left: Floats, failure: Floats) -> float:
    total = np.float32(0)
    for column in range(len(left)):
        total += left[column] * failure[column]
    return float(total)


@njit(cache=True, nogil=True, fastmath=True)
def move_time(failure: Floats, weights: Floats) -> Ints:
    """Returns the units of time that each strategy gets, for the same loss as `greedy` minimises.

    `failure[s, k, p]` is the chance that strategy s fails column p in k + 1 units, and must not be 0. The best single
    strategy starts with all units. Each step makes the move that lowers the loss most.
    """
    strategies, total, _ = failure.shape
    units = np.zeros(strategies, np.int64)
    units[np.array([_weighted(weights, failure[strategy, -1]) for strategy in range(strategies)]).argmin()] = total
    while True:
        members = np.flatnonzero(units)
        left = weights.copy()
        for member in members:
            left *= failure[member, units[member] - 1]
        best = left.sum() * (1 - _WORTH_MOVING) - _NEGLIGIBLE * weights.sum()
        move = (-1, -1, 0)
        for donor in members:
            without = left / failure[donor, units[donor] - 1]
            for amount in range(1, units[donor] + 1):
                rest = without * failure[donor, units[donor] - amount - 1] if amount < units[donor] else without
                for taker in range(strategies):
                    if taker != donor:
                        others = rest / failure[taker, units[taker] - 1] if units[taker] else rest
                        loss = _weighted(others, failure[taker, units[taker] + amount - 1])
                        if loss < best:
                            best = loss
                            move = (int(donor), taker, amount)
        if move[0] < 0:
            return units
        units[move[0]] -= move[2]
        units[move[1]] += move[2]
