"""A finite pool of strategies."""

from collections.abc import Mapping, Sequence

import numpy as np

from slicewise.optimizer.strategies.space import Source
from slicewise.optimizer.values import Strategy

_NAME = "strategy"  # the stand-in option of a pool that has none; no real option has this name


class Pool(Source):
    """A fixed list of strategies. Two are neighbours if they have the same values for many options."""

    def __init__(self, strategies: Sequence[Strategy]) -> None:
        self.strategies = list(strategies)
        settings = sorted({setting for strategy in strategies for setting in strategy.options.items()})
        self._columns = {setting: column for column, setting in enumerate(settings)}
        self._has = np.zeros((len(strategies), len(settings)), np.float32)
        for row, strategy in zip(self._has, strategies, strict=True):
            row[self._columns_of(strategy.options)] = 1

    def _columns_of(self, settings: Mapping[str, str]) -> list[int]:
        return [self._columns[setting] for setting in settings.items() if setting in self._columns]

    def _most_similar(self, settings: Mapping[str, str], count: int, rng: np.random.Generator) -> list[Strategy]:
        shared = self._has[:, self._columns_of(settings)].sum(axis=1) + rng.random(len(self.strategies))
        return [self.strategies[index] for index in np.argsort(-shared)[:count]]

    def sample(self, count: int, rng: np.random.Generator) -> list[Strategy]:
        return [self.strategies[index] for index in rng.permutation(len(self.strategies))[:count]]

    def neighbours(self, strategy: Strategy, count: int, rng: np.random.Generator) -> list[Strategy]:
        return [other for other in self._most_similar(strategy.options, count + 1, rng) if other != strategy][:count]

    def nearest(self, settings: Mapping[str, str], rng: np.random.Generator) -> Strategy:
        named = [strategy for strategy in self.strategies if strategy.name == settings.get(_NAME)]
        return (named or self._most_similar(settings, 1, rng))[0]

    def choices(self) -> dict[str, dict[str, float]]:
        """Returns how many strategies have each value of each option that varies.

        If none varies, there is one option, whose values are the strategies' names.
        """
        choices: dict[str, dict[str, float]] = {}
        for (name, value), count in zip(self._columns, self._has.sum(axis=0).tolist(), strict=True):
            choices.setdefault(name, {})[value] = count
        varied = {name: counts for name, counts in choices.items() if len(counts) > 1}
        return varied or {_NAME: {strategy.name: 1 for strategy in self.strategies}}
