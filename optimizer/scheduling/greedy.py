"""The greedy search at the core of every static schedule. It minimises the expected weight of unsolved problems:

    loss = sum over problems p of weights[p] * product over slices (s, k) of failure[s, k, p]

`failure[s, k, p]` is the chance that strategy s does not solve problem p within `lengths[k]`. An allocation maps
strategies to indices of `lengths`. Lengths and budgets are whole steps of the prover's grid, so sums are exact.
"""

import numpy as np
from numba import njit

from slicewise.optimizer.arrays import Floats, Ints

Allocation = dict[int, int]
_TINY = 1e-12  # avoids dividing by 0
_ROUNDING = 1e-5  # the relative error of a sum in single precision
# A step scores gain^EXPONENT per second. Favouring large gains guards against luck on single problems. The value is
# that of Bártek, Chvalovský and Suda (2024).
EXPONENT = 1.3


def unsolved(failure: Floats, allocation: Allocation) -> Floats:
    """Returns each problem's chance of being left unsolved."""
    return failure[list(allocation), list(allocation.values())].prod(axis=0)


def unsolved_without_each(failure: Floats, allocation: Allocation) -> Floats:
    """As `unsolved`, with one row for each slice: the chance that all the other slices fail."""
    logs = np.log(failure[list(allocation), list(allocation.values())] + _TINY)
    return np.exp(logs.sum(axis=0) - logs)


@njit(cache=True, nogil=True, fastmath=True)
def _best_step(
    failure: Floats, left: Floats, lengths: Ints, held: int, room: int, credit: float, exponent: float
) -> tuple[float, int]:
    """Returns the score and the length index of one strategy's best step, or (0, -1) if no step gains.

    `left` is each problem's unsolved weight, and `held` the index of the strategy's present length, or -1.
    """
    total = left.sum()
    if held >= 0:
        left = left / (failure[held] + np.float32(_TINY))
        credit = 0.0
    best, choice = 0.0, -1
    for index in range(held + 1, len(lengths)):
        added = lengths[index] - (lengths[held] if held >= 0 else 0)
        if added > room:
            break
        remaining = np.float32(0)
        for problem in range(len(left)):
            remaining += left[problem] * failure[index, problem]
        gain = total * (1 - _ROUNDING) - remaining
        gain += credit * (gain > 0)
        if gain > 0 and gain**exponent / added > best:
            best = gain**exponent / added
            choice = index
    return best, choice


@njit(cache=True, nogil=True, fastmath=True)
def _fill(
    failure: Floats, left: Floats, lengths: Ints, held: Ints, room: int, credits: Floats, exponent: float
) -> None:
    """Takes greedy steps until `room` is used up or nothing gains. It updates `held` and `left` in place."""
    # Lazy evaluation: gains only fall as the schedule grows, so a strategy is rescored only when its old score leads.
    scores = np.full(len(failure), 1e30)
    while room > 0 and scores.max() > 0:
        strategy = scores.argmax()
        before = held[strategy]
        scores[strategy], index = _best_step(
            failure[strategy], left, lengths, before, room, credits[strategy], exponent
        )
        if index >= 0 and scores[strategy] >= scores.max():
            if before >= 0:
                left /= failure[strategy, before] + np.float32(_TINY)
                room += lengths[before]
            left *= failure[strategy, index]
            held[strategy], scores[strategy] = index, 1e30
            room -= lengths[index]


def greedy(
    failure: Floats,
    lengths: Ints,
    budget: int,
    weights: Floats,
    credits: Floats,
    start: Allocation | None = None,
    exponent: float = EXPONENT,
) -> Allocation:
    """Extends the allocation `start` within `budget` steps, and returns the result.

    Each step adds or lengthens the slice with the highest gain^exponent per added second. A strategy's entry of
    `credits` is added to the gain of its first slice.
    """
    start = start or {}
    held = np.full(len(failure), -1)
    held[list(start)] = list(start.values())
    left = (weights * unsolved(failure, start)).astype(np.float32)
    room = budget - int(lengths[list(start.values())].sum())
    _fill(failure, left, lengths, held, room, credits, exponent)
    return {int(strategy): int(held[strategy]) for strategy in np.flatnonzero(held >= 0)}


def exchange(
    failure: Floats,
    lengths: Ints,
    budget: int,
    weights: Floats,
    credits: Floats,
    allocation: Allocation,
    exponent: float = EXPONENT,
) -> Allocation:
    """Improves `allocation` by taking out one slice and refilling its time greedily, for as long as that helps.

    This removes early greedy choices that later slices have made redundant.
    """

    def loss(candidate: Allocation) -> float:
        return float(unsolved(failure, candidate) @ weights) - float(credits[list(candidate)].sum())

    improved = True
    while improved:
        improved = False
        for strategy in list(allocation):
            rest = {other: index for other, index in allocation.items() if other != strategy}
            trial = greedy(failure, lengths, budget, weights, credits, rest, exponent)
            if loss(trial) < loss(allocation) - 10 * _ROUNDING * weights.sum():
                allocation, improved = trial, True
    return allocation
