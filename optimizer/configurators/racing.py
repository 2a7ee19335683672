"""The interface of Hydra's configurators, and one that races random challengers."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from slicewise.optimizer.values import Strategy


@dataclass(frozen=True)
class RaceStep:
    """A configurator's request to run `strategy` on `problems`."""

    strategy: Strategy
    problems: Sequence[int]
    incumbent: Strategy  # the best strategy so far


# Searches for the strategy with the least mean cost. It yields steps, and is sent each step's costs, by problem.
Configurator = Generator[RaceStep, list[float], None]


def random_race(challengers: Iterator[Strategy], problems: Sequence[int], rng: np.random.Generator) -> Configurator:
    """Races each challenger against the incumbent, which gets one more problem before each race.

    The challenger runs on 1, 2, 4, ... of the incumbent's problems until its total cost is higher. It becomes the
    incumbent if its cost is lower on all of them together.
    """
    incumbent = next(challengers)
    costs = list[float]()
    for challenger in challengers:
        if more := problems[len(costs) : len(costs) + 1]:
            costs += yield RaceStep(incumbent, more, incumbent)
        order = rng.permutation(len(costs)).tolist()
        challenger_costs = list[float]()
        cost_to_beat = 0.0
        while len(challenger_costs) < len(costs) and sum(challenger_costs) <= cost_to_beat:
            batch = order[len(challenger_costs) : 2 * len(challenger_costs) + 1]
            challenger_costs += yield RaceStep(challenger, [problems[index] for index in batch], incumbent)
            cost_to_beat += sum(costs[index] for index in batch)
        if sum(challenger_costs) < cost_to_beat:
            incumbent = challenger
            costs = [challenger_costs[position] for position in np.argsort(order)]
