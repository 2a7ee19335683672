"""Lengths in whole steps of a prover's grid."""

from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Ints

Steps = list[tuple[int, int]]  # slices, as a strategy's row and a number of steps


def slice_lengths(budget: int, shortest: int, ratio: float) -> Ints:
    count = 1 + int(np.ceil(np.log(budget / shortest) / np.log(ratio)))
    return np.unique(np.geomspace(budget, shortest, count).round().astype(int))


def stretch(lengths: Ints, budget: int) -> Ints:
    """Shares out the unused time in proportion."""
    if not len(lengths):
        return lengths
    stretched, remainders = np.array(
        [divmod(length * int(budget), int(lengths.sum())) for length in lengths.tolist()]
    ).T
    stretched[np.argsort(-remainders, kind="stable")[: budget - stretched.sum()]] += 1
    return stretched


def interleave(lanes: Sequence[Steps]) -> Steps:
    """All slices, listed by the time at which their lane starts them."""
    timed = [
        (sum(steps for _, steps in lane[:place]), number, part)
        for number, lane in enumerate(lanes)
        for place, part in enumerate(lane)
    ]
    return [part for _, _, part in sorted(timed)]
