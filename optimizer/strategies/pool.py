"""A finite pool of strategies."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from slicewise.optimizer.strategies.space import Source
from slicewise.optimizer.values import Strategy

_NAME = "strategy"  # no option of a pool is called so


class Pool(Source):
    def __init__(self, strategies: Sequence[Strategy]) -> None:
        self.strategies = list(strategies)
        settings = sorted({setting for strategy in strategies for setting in strategy.options.items()})
        self._columns = {setting: column for column, setting in enumerate(settings)}
        self._has = np.zeros((len(strategies), len(settings)), np.float32)
        for row, strategy in zip(self._has, strategies, strict=True):
            row[self._columns_of(strategy.options)] = 1

    def _columns_of(self, settings: Mapping[str, str]) -> list[int]:
        return [self._columns[setting] for setting in settings.items() if setting in self._columns]

    def _by_likeness(self, settings: Mapping[str, str], count: int, rng: np.random.Generator) -> list[Strategy]:
        shared = self._has[:, self._columns_of(settings)].sum(axis=1) + rng.random(len(self.strategies))
        return [self.strategies[index] for index in np.argsort(-shared)[:count]]

    def sample(self, count: int, rng: np.random.Generator) -> list[Strategy]:
        return [self.strategies[index] for index in rng.permutation(len(self.strategies))[:count]]

    def neighbours(self, strategy: Strategy, count: int, rng: np.random.Generator) -> list[Strategy]:
        return [other for other in self._by_likeness(strategy.options, count + 1, rng) if other != strategy][:count]

    def nearest(self, settings: Mapping[str, str], rng: np.random.Generator) -> Strategy:
        named = [strategy for strategy in self.strategies if strategy.name == settings.get(_NAME)]
        return (named or self._by_likeness(settings, 1, rng))[0]

    @cached_property
    def configuration_space(self) -> Any:
        """Each value is as likely as it is common. A pool with no options is a choice among its names."""
        import ConfigSpace as cs

        choices: dict[str, dict[str, float]] = {}
        for (name, value), count in zip(self._columns, self._has.sum(axis=0).tolist(), strict=True):
            choices.setdefault(name, {})[value] = count
        choices = {name: counts for name, counts in choices.items() if len(counts) > 1}
        choices = choices or {_NAME: {strategy.name: 1 for strategy in self.strategies}}
        space = cs.ConfigurationSpace()
        space.add([cs.Categorical(name, list(counts), weights=[*counts.values()]) for name, counts in choices.items()])
        return space
