"""Local search on the model for strategies that solve what the schedule needs."""

from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.model.base import RuntimeModel
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.values import Origin, Strategy

_WIDTH = 8  # candidates at each step of a climb
_STEPS = 2
_FROM_PARENT, _FROM_SUGGESTIONS = 0.3, 0.5  # of the climbs; the rest start from samples of the space


def find_challengers(
    model: RuntimeModel,
    task: Task,
    tried: Set[Strategy],
    parents: Sequence[Strategy],
    problems: Ints,
    seconds: float,
    rng: np.random.Generator,
) -> list[Strategy]:
    """As many untried strategies as `parents`, with the best hope of solving `problems` in `seconds`.

    Hope is the model's mean plus its spread. Each strategy comes from a climb of its own, since the leaders of a
    single search would all be alike.
    """

    def best_of_each(groups: list[list[Strategy]]) -> list[Strategy]:
        groups = [[strategy for strategy in group if strategy not in tried] for group in groups]
        distinct = list(dict.fromkeys(strategy for group in groups for strategy in group))
        if not distinct:
            return []
        mean, spread = model.coverage(distinct, problems, seconds)
        hope = dict(zip(distinct, mean + spread, strict=True))
        return [max(group, key=hope.__getitem__) for group in groups if group]

    samples = task.source.sample(len(parents) * _WIDTH, rng)
    starts = []
    for climb, (parent, draw) in enumerate(zip(parents, rng.random(len(parents)), strict=True)):
        if draw < _FROM_PARENT:
            starts.append(task.source.neighbours(parent, _WIDTH, rng))
        elif draw < _FROM_PARENT + _FROM_SUGGESTIONS and task.suggestions:
            starts.append(
                [task.suggestions[int(index)] for index in rng.integers(len(task.suggestions), size=2 * _WIDTH)]
            )
        else:
            starts.append(samples[climb :: len(parents)])
    best = best_of_each(starts)
    for _ in range(_STEPS - 1):
        best = best_of_each([[strategy, *task.source.neighbours(strategy, _WIDTH // 2, rng)] for strategy in best])
    spare = [strategy for strategy in samples if strategy not in tried]
    return [replace(strategy, origin=Origin.SEARCH) for strategy in dict.fromkeys(best + spare)][: len(parents)]
