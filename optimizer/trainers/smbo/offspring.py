"""Makes new strategies that one draw of the low-rank model expects to complement each other."""

from collections.abc import Callable, Container, Sequence

import numpy as np
from scipy.sparse import csr_array

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.lowrank.chain import Chain
from slicewise.optimizer.model.lowrank.draw import Draw
from slicewise.optimizer.model.lowrank.gibbs import MAIN
from slicewise.optimizer.settings import SmboSettings
from slicewise.optimizer.strategies.genes import Genome
from slicewise.optimizer.strategies.space import Space
from slicewise.optimizer.values import Strategy

Pick = Callable[[Floats, int], Ints]  # given the vectors of strategies, returns so many that do well together
_CHANGE_COST = 0.004  # of each option that leaves its default, in score: ties go towards the defaults
_CHILDREN_PER_NEWCOMER = 25  # in each generation


class Nursery:
    """Crosses good strategies with each other and with the `built_in` ones, which keep the population varied."""

    def __init__(self, space: Space, built_in: Sequence[Strategy], chain: Chain, settings: SmboSettings) -> None:
        self._genome = genome = Genome(space, built_in)
        self._settings = settings
        self._built_in = genome.encode(built_in)
        self._columns = np.array([*chain.columns(genome.settings), -1])  # by gene; the last is for inactive options

    def _vectors(self, genes: Ints, draw: Draw) -> Floats:
        effects = np.vstack([draw.effects, np.zeros(draw.effects.shape[1])])[self._columns]
        effects[:-1, MAIN] -= _CHANGE_COST
        effects[self._genome.defaults, MAIN] += _CHANGE_COST
        starts = np.arange(0, genes.size + 1, genes.shape[1])
        return (
            csr_array((np.ones(genes.size), genes.ravel() % len(effects), starts), (len(genes), len(effects))) @ effects
        )

    def breed(
        self,
        parents: Sequence[Strategy],
        count: int,
        draw: Draw,
        pick: Pick,
        tried: Container[Strategy],
        rng: np.random.Generator,
    ) -> list[Strategy]:
        """Returns up to `count` descendants of `parents` that are not in `tried`."""
        genes = self._genome.encode(parents)
        size = count * _CHILDREN_PER_NEWCOMER
        for _ in range(self._settings.generations):
            first, second = rng.choice(genes, (2, size))
            if len(self._built_in):
                # The first parent is a built-in one half as often as the second.
                for side, share in ((first, 0.5), (second, 1)):
                    replaced = rng.random(size) < share * self._settings.from_suggestions
                    side[replaced] = rng.choice(self._built_in, replaced.sum())
            if len(children := self._genome.children(first, second, rng)):
                genes = children[pick(self._vectors(children, draw), count)]
        return [child for child in dict.fromkeys(map(self._genome.decode, genes)) if child and child not in tried]
