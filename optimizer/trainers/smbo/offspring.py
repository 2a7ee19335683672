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
from slicewise.optimizer.values import PROVER_OPTION, Strategy

# Given the vectors of strategies and their provers, returns so many of them that do well together.
Pick = Callable[[Floats, Sequence[str], int], Ints]
_CHANGE_COST = 0.004  # of each option that leaves its default, in score: ties go towards the defaults
_CHILDREN_PER_NEWCOMER = 25  # in each generation


class _Stock:
    """One prover's genes. Its `built_in` strategies keep the population varied."""

    def __init__(self, space: Space, built_in: Sequence[Strategy], chain: Chain) -> None:
        self.genome = genome = Genome(space, built_in)
        self._built_in = genome.encode(built_in)
        self._columns = np.array([*chain.columns(genome.settings), -1])  # by gene; the last is for inactive options
        (self._prover_column,) = chain.columns([(PROVER_OPTION, space.prover)])

    def vectors(self, genes: Ints, draw: Draw) -> Floats:
        by_column = np.vstack([draw.effects, np.zeros(draw.effects.shape[1])])
        effects = by_column[self._columns]
        effects[:-1, MAIN] -= _CHANGE_COST
        effects[self.genome.defaults, MAIN] += _CHANGE_COST
        starts = np.arange(0, genes.size + 1, genes.shape[1])
        has = csr_array((np.ones(genes.size), genes.ravel() % len(effects), starts), (len(genes), len(effects)))
        return has @ effects + by_column[self._prover_column]

    def children(self, parents: Ints, count: int, built_in_share: float, rng: np.random.Generator) -> Ints:
        if not len(parents := parents if len(parents) else self._built_in):
            return parents
        first, second = rng.choice(parents, (2, count))
        if len(self._built_in):
            # The first parent is a built-in one half as often as the second.
            for side, share in ((first, 0.5), (second, 1)):
                replaced = rng.random(count) < share * built_in_share
                side[replaced] = rng.choice(self._built_in, replaced.sum())
        return self.genome.children(first, second, rng)


class Nursery:
    """Crosses good strategies with each other and with built-in ones. The children of all provers compete."""

    def __init__(
        self, spaces: Sequence[Space], built_in: Sequence[Strategy], chain: Chain, settings: SmboSettings
    ) -> None:
        self._settings = settings
        self._stocks = {
            space.prover: _Stock(space, [s for s in built_in if s.prover == space.prover], chain) for space in spaces
        }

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
        stocks = self._stocks
        genes = {p: stock.genome.encode([s for s in parents if s.prover == p]) for p, stock in stocks.items()}
        for _ in range(self._settings.generations):
            # A prover has children in proportion to its parents, and some even without any.
            litter = count * _CHILDREN_PER_NEWCOMER / sum(len(rows) + 1 for rows in genes.values())
            children = {
                p: stocks[p].children(rows, round(litter * (len(rows) + 1)), self._settings.from_suggestions, rng)
                for p, rows in genes.items()
            }
            if places := [(p, row) for p, rows in children.items() for row in range(len(rows))]:
                vectors = np.vstack([stocks[p].vectors(rows, draw) for p, rows in children.items()])
                team = [places[index] for index in pick(vectors, [p for p, _ in places], count)]
                genes = {p: rows[[row for owner, row in team if owner == p]] for p, rows in children.items()}
        decoded = (stocks[p].genome.decode(row) for p, rows in genes.items() for row in rows)
        return [child for child in dict.fromkeys(decoded) if child and child not in tried]
