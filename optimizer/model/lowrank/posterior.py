"""Fits the low-rank model to a whole run table."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.model.lowrank.chain import Cells, Chain
from slicewise.optimizer.model.lowrank.draw import Draw
from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.settings import ModelSettings
from slicewise.optimizer.values import Origin, Strategy

_DRAWS = 12  # from the second half of the sweeps
_last_fit: dict[object, tuple[Chain, list[Draw]]] = {}  # the fit is the same for every budget and grid


def usual_values(strategies: Sequence[Strategy]) -> dict[str, str]:
    """Returns each option's commonest value among the strategies that no search made, or else among all."""
    given = [strategy for strategy in strategies if strategy.origin is Origin.GIVEN] or strategies
    counts = Counter(setting for strategy in given for setting in strategy.options.items())
    return dict(setting for setting, _ in reversed(counts.most_common()))


class Posterior:
    """Equally likely `draws` of the model for the `cells` of a table. `limit` is that of its usual run."""

    def __init__(self, settings: ModelSettings, table: RunTable, seed: int) -> None:
        self.cells = cells = Cells.of(table)
        self.limit = float(cells.seconds.max() if cells.solved.all() else np.median(cells.seconds[~cells.solved]))
        self._rows = {strategy: row for row, strategy in enumerate(table.strategies)}
        digest = hashlib.sha256(b"".join(array.tobytes() for array in cells)).digest()
        key = settings, seed, digest, len(table.features), tuple(table.strategies)
        if not (fit := _last_fit.get(key)):
            chain = Chain(usual_values(table.strategies), len(table.features), self.limit, settings.rank)
            sweeps = chain.sample(table.strategies, cells, np.random.default_rng(seed))
            apart = max(settings.sweeps // (2 * _DRAWS), 1)
            fit = chain, list(islice(sweeps, settings.sweeps // 2, settings.sweeps // 2 + apart * _DRAWS, apart))
            _last_fit.clear()
            _last_fit[key] = fit
        self._chain, self.draws = fit

    def vectors(self, strategies: Sequence[Strategy], draw: Draw) -> Floats:
        known, rows = draw.strategies, self._rows
        return np.array([known[rows[s]] if s in rows else self._chain.vector_of(s, draw) for s in strategies])
