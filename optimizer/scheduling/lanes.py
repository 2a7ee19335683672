"""Schedules for several cores. A lane is what one core runs, and a free core takes the next slice of the list."""

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.scheduling.greedy import Allocation, exchange, greedy, unsolved

_BARRED = -1e30  # a credit that keeps a strategy out of a lane


def allocate_lanes(
    failure: Floats, lengths: Ints, budget: int, cores: int, weights: Floats, credits: Floats, exponent: float
) -> list[Allocation]:
    """Returns an allocation of `budget` steps for each core that is needed. No strategy is in two of them.

    It allocates the time of all cores as one, packs the slices longest first, and then improves each lane.
    """
    pooled = greedy(failure, lengths, budget * cores, weights, credits, exponent=exponent)
    pooled = exchange(failure, lengths, budget * cores, weights, credits, pooled, exponent)
    if cores == 1:
        return [pooled]
    lanes: list[Allocation] = [{} for _ in range(min(cores, len(pooled)))]
    loads = np.zeros(len(lanes), int)
    for strategy in sorted(pooled, key=pooled.__getitem__, reverse=True):
        if loads.min() + lengths[pooled[strategy]] <= budget:
            lanes[loads.argmin()][strategy] = pooled[strategy]
            loads[loads.argmin()] += lengths[pooled[strategy]]
    for index, lane in enumerate(lanes):
        others = {strategy: length for other in lanes if other is not lane for strategy, length in other.items()}
        open_credits = credits.copy()
        open_credits[list(others)] = _BARRED
        task = failure, lengths, budget, weights * unsolved(failure, others), open_credits
        lanes[index] = exchange(*task, greedy(*task, lane, exponent), exponent)
    return lanes
