"""Local search on the model for new strategies that solve the problems that the schedule needs."""

from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.model.base import RuntimeModel
from slicewise.optimizer.settings import SmboSettings
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.values import Origin, Strategy


def find_challengers(
    model: RuntimeModel,
    task: Task,
    tried: Set[Strategy],
    parents: Sequence[Strategy],
    problems: Ints,
    seconds: float,
    settings: SmboSettings,
    rng: np.random.Generator,
) -> list[Strategy]:
    """Returns up to one strategy for each of `parents` that is not in `tried`, and may solve `problems` in `seconds`.

    The search maximises an upper confidence bound: the model's mean coverage plus its standard deviation. Each strategy
    comes from its own hill climb, since the leaders of a single search would all be alike. A climb starts from
    neighbours of its parent, from the task's suggestions, or from samples of the space.
    """

    def best_of_each(groups: list[list[Strategy]]) -> list[Strategy]:
        groups = [[strategy for strategy in group if strategy not in tried] for group in groups]
        distinct = list(dict.fromkeys(strategy for group in groups for strategy in group))
        if not distinct:
            return []
        mean, spread = model.coverage(distinct, problems, seconds)
        bound = dict(zip(distinct, mean + spread, strict=True))
        return [max(group, key=bound.__getitem__) for group in groups if group]

    width = settings.search_width
    samples = task.source.sample(len(parents) * width, rng)
    starts = []
    for climb, (parent, draw) in enumerate(zip(parents, rng.random(len(parents)), strict=True)):
        if draw < settings.from_schedule:
            starts.append(task.source.neighbours(parent, width, rng))
        elif draw < settings.from_schedule + settings.from_suggestions and task.suggestions:
            indices = rng.integers(len(task.suggestions), size=2 * width).tolist()
            starts.append([task.suggestions[index] for index in indices])
        else:
            starts.append(samples[climb :: len(parents)])
    best = best_of_each(starts)
    for _ in range(settings.search_steps - 1):
        best = best_of_each([[strategy, *task.source.neighbours(strategy, width // 2, rng)] for strategy in best])
    spare = [strategy for strategy in samples if strategy not in tried]
    return [replace(strategy, origin=Origin.SEARCH) for strategy in dict.fromkeys(best + spare)][: len(parents)]
