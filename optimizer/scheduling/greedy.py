"""The one kernel. A schedule fails a problem when all its slices do, and the weighted sum of that is minimised.

`failure[s, k, p]` is the chance that strategy s does not solve problem p within `lengths[k]`. An allocation maps
strategies to indices of `lengths`. Lengths and budgets are whole steps of the prover's grid, so sums are exact.
"""

import numpy as np
from numba import njit

from slicewise.optimizer.arrays import Floats, Ints

Allocation = dict[int, int]
_TINY, _ROUNDING = 1e-12, 1e-5
EXPONENT = 1.3  # of a step's gain: favouring big steps guards against the luck of single problems


def unsolved(failure: Floats, allocation: Allocation) -> Floats:
    """Each problem's chance of being left unsolved."""
    return failure[list(allocation), list(allocation.values())].prod(axis=0)


def unsolved_without_each(failure: Floats, allocation: Allocation) -> Floats:
    """As `unsolved`, with a row for each slice that is taken out."""
    logs = np.log(failure[list(allocation), list(allocation.values())] + _TINY)
    return np.exp(logs.sum(axis=0) - logs)


@njit(cache=True, nogil=True, fastmath=True)
def _best_step(
    failure: Floats, left: Floats, lengths: Ints, held: int, room: int, credit: float, exponent: float
) -> tuple[float, int]:
    """The score and length of one strategy's best step. `held` is its present length, or -1."""
    total = left.sum()
    if held >= 0:
        left, credit = left / (failure[held] + np.float32(_TINY)), 0.0
    best, choice = 0.0, -1
    for index in range(held + 1, len(lengths)):
        added = lengths[index] - (lengths[held] if held >= 0 else 0)
        if added > room:
            break
        remaining = np.float32(0)
        for problem in range(len(left)):
            remaining += left[problem] * failure[index, problem]
        gain = total * (1 - _ROUNDING) - remaining + credit
        if gain > 0 and gain**exponent / added > best:
            best, choice = gain**exponent / added, index
    return best, choice


@njit(cache=True, nogil=True, fastmath=True)
def _fill(
    failure: Floats, left: Floats, lengths: Ints, held: Ints, room: int, credits: Floats, exponent: float
) -> None:
    # Gains only fall as the schedule grows, so a strategy is scored again only when its old score leads.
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
    """Each step gives a strategy, new or already there, the time that solves most per added second.

    A strategy's first slice is taken to solve its entry of `credits` more than it does here.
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
    """Takes out a slice and fills its time again, for as long as that helps. Early greedy steps often become idle."""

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
