"""The strategies and problems that a schedule is built over, when there are too many to take all."""

import numpy as np

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.model.base import RuntimeModel
from slicewise.optimizer.values import Strategy


def leading_strategies(model: RuntimeModel, count: int) -> list[Strategy]:
    """Of those that have solved something: in turn the best by rare solves, and by skill on hard problems."""
    credit = model.solved @ (1 / np.maximum(model.solved.sum(axis=0), 1)).astype(np.float32)
    rank = np.minimum(*(np.argsort(np.argsort(-score)) for score in (credit, model.summaries.hard_skill)))
    rows = [row for row in np.argsort(rank, kind="stable") if credit[row] > 0]
    return [model.strategies[row] for row in sorted(rows[:count])]


def some_problems(model: RuntimeModel, count: int, rng: np.random.Generator) -> Ints:
    return np.sort(rng.permutation(model.problems)[:count])
