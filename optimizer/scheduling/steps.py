"""Arithmetic on slice lengths, which are whole steps of a prover's time grid."""

from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Ints

Steps = list[tuple[int, int]]  # slices, as a strategy's row and a number of steps


def slice_lengths(budget: int, shortest: int, ratio: float) -> Ints:
    """Returns ascending lengths from `shortest` to `budget`, each at most about `ratio` times the one before."""
    count = 1 + int(np.ceil(np.log(budget / shortest) / np.log(ratio)))
    return np.unique(np.geomspace(budget, shortest, count).round().astype(int))


def stretch(lengths: Ints, budget: int) -> Ints:
    """Scales `lengths` so that they sum to `budget`. The largest remainders are rounded up."""
    if not len(lengths):
        return lengths
    total = int(lengths.sum())
    # Python's integers, as the products can overflow NumPy's.
    stretched, remainders = np.array([divmod(length * int(budget), total) for length in lengths.tolist()]).T
    stretched[np.argsort(-remainders, kind="stable")[: budget - stretched.sum()]] += 1
    return stretched


def interleave(lanes: Sequence[Steps]) -> Steps:
    """Merges the slices of several cores into one list, ordered by the time at which each starts."""
    timed = [
        (sum(steps for _, steps in lane[:place]), number, part)
        for number, lane in enumerate(lanes)
        for place, part in enumerate(lane)
    ]
    return [part for _, _, part in sorted(timed)]
