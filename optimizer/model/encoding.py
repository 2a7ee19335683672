"""Encodes strategies as numeric vectors for the models."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.values import Strategy


@lru_cache(maxsize=2**14)
def _magnitude(value: str) -> float:
    """Returns a number, or a ratio such as `1:32`, on a logarithmic scale, and NaN for any other value."""
    try:
        numbers = [np.arcsinh(float(part)) for part in value.replace(",", ":").split(":")]
    except ValueError:
        return np.nan
    return float(numbers[0] - sum(numbers[1:])) if np.isfinite(numbers).all() else np.nan


class StrategyEncoder:
    """Encodes any strategy in columns that are chosen from the given `strategies`.

    The first `indicators` columns are 0 or 1, one for each (option, value) that at least two strategies have, but not
    all. Then each option with more than two numeric values has a column for its magnitude.
    """

    def __init__(self, strategies: Sequence[Strategy]) -> None:
        counts = Counter(setting for strategy in strategies for setting in strategy.settings())
        settings = sorted(setting for setting, count in counts.items() if 1 < count < len(strategies))
        self._columns = {setting: column for column, setting in enumerate(settings)}
        numbers = Counter(name for name, value in counts if not np.isnan(_magnitude(value)))
        self._numeric = sorted(name for name, count in numbers.items() if count > 2)
        self.indicators = len(settings)

    def encode(self, strategies: Sequence[Strategy]) -> Floats:
        vectors = np.zeros((len(strategies), self.indicators + len(self._numeric)), np.float32)
        for vector, strategy in zip(vectors, strategies, strict=True):
            vector[[self._columns[item] for item in strategy.settings() if item in self._columns]] = 1
            vector[self.indicators :] = [_magnitude(strategy.options.get(name, "")) for name in self._numeric]
        return np.nan_to_num(vectors)
