"""Limits the strategies and problems that a schedule is built over, to bound time and memory."""

import numpy as np

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.model.base import RuntimeModel
from slicewise.optimizer.values import Strategy


def leading_strategies(model: RuntimeModel, count: int) -> list[Strategy]:
    """Returns up to `count` strategies that have solved something.

    They come in turn from two rankings: by solves, each divided by the number of strategies that solve the problem, and
    by skill on hard problems.
    """
    credit = model.solved @ (1 / np.maximum(model.solved.sum(axis=0), 1)).astype(np.float32)
    rank = np.minimum(*(np.argsort(np.argsort(-score)) for score in (credit, model.summaries.hard_skill)))
    rows = [row for row in np.argsort(rank, kind="stable") if credit[row] > 0]
    return [model.strategies[row] for row in sorted(rows[:count])]


def some_problems(model: RuntimeModel, count: int, rng: np.random.Generator) -> Ints:
    """Returns a sorted random sample of up to `count` of the model's problems."""
    return np.sort(rng.permutation(model.problems)[:count])
