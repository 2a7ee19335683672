"""Limits the strategies and problems that a schedule is built over, to bound time and memory."""

from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.base import RuntimeModel
from slicewise.optimizer.values import Strategy

_APART = 0.07  # the share of its settings in which a strategy must differ from another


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


def complementary(chances: Floats, weights: Floats, count: int, hedge: float) -> Ints:
    """Returns up to `count` rows of `chances`, each adding the most weight of solved problems to those before it.

    A solve leaves `hedge` of its problem's weight for the next rows, so that no problem rests on one of them.
    """
    left = weights.astype(np.float32)
    rows: list[int] = []
    for _ in range(min(count, len(chances))):
        gains = chances @ left
        gains[rows] = -1
        rows.append(int(gains.argmax()))
        left *= 1 - (1 - hedge) * chances[rows[-1]]
        left /= left.max() + 1e-30
    return np.array(rows, int)


def distinct(strategies: Sequence[Strategy]) -> list[Strategy]:
    """Leaves out each strategy that is nearly a copy of an earlier one. The two would fail together."""
    kept: dict[Strategy, set[tuple[str, str]]] = {}
    for strategy in strategies:
        settings = set(strategy.options.items())
        if all(len(settings - earlier) >= _APART * len(settings) for earlier in kept.values()):
            kept[strategy] = settings
    return list(kept)
