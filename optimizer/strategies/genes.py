"""Strategies as rows of numbers, so that thousands can be crossed and mutated at once."""

from collections.abc import Iterable, Sequence

import numpy as np

from slicewise.optimizer.arrays import Bools, Ints
from slicewise.optimizer.strategies.space import Condition, Space
from slicewise.optimizer.values import Origin, Strategy

INACTIVE = -1
_MOST_CROSSED = 0.5  # the largest share of its options that a child takes from its second parent
_RESET = 0.08  # the chance that an option goes back to its default
_MUTATIONS = 1.5  # the mean number of options that get a random value other than their default


class Genome:
    """A gene is a position in `settings`, the list of each option with each of its values, or else `INACTIVE`.

    The values are the space's own and those of the `known` strategies. A row has a gene for each option.
    """

    def __init__(self, space: Space, known: Iterable[Strategy]) -> None:
        self._space = space
        self._places = {name: place for place, name in enumerate(space.options)}
        options = space.options.values()
        own = [(option.name, value) for option in options for value in option.values]
        others = {setting for strategy in known for setting in strategy.options.items()} - set(own)
        self.settings = own + sorted(setting for setting in others if setting[0] in self._places)
        self._genes = {setting: gene for gene, setting in enumerate(self.settings)}
        self.defaults = np.array([self._genes[option.name, option.values[0]] for option in options])
        # The space's own values, laid along a line on which each option has one unit, divided by its prior.
        self._line = np.concatenate([place + np.cumsum(option.prior) for place, option in enumerate(options)])
        self._default_share = np.array([option.prior[0] for option in options])
        self._meeting: dict[Condition, Bools] = {}

    def encode(self, strategies: Sequence[Strategy]) -> Ints:
        rows = [
            [self._genes.get((name, s.options.get(name, "")), INACTIVE) for name in self._places] for s in strategies
        ]
        return np.array(rows, int).reshape(len(strategies), len(self._places))

    def decode(self, genes: Ints) -> Strategy | None:
        return self._space.strategy(dict(self.settings[gene] for gene in genes.tolist() if gene >= 0), Origin.SEARCH)

    def _holds(self, condition: Condition, genes: Ints) -> Bools:
        if condition.option not in self._places:
            return np.zeros(len(genes), bool)
        if condition not in self._meeting:  # the last entry is that of `INACTIVE`
            self._meeting[condition] = np.array([*(condition.holds({n: v}) for n, v in self.settings), False])
        return self._meeting[condition][genes[:, self._places[condition.option]]]

    def _all_hold(self, conditions: Iterable[Condition], genes: Ints) -> Bools:
        return np.all([np.ones(len(genes), bool), *(self._holds(part, genes) for part in conditions)], axis=0)

    def _valid(self, genes: Ints) -> Ints:
        """Marks the inactive options, and returns the rows that the space allows."""
        for place, option in enumerate(self._space.options.values()):
            if option.when:
                genes[~self._all_hold(option.when, genes), place] = INACTIVE
            if option.either:
                genes[~np.any([self._holds(part, genes) for part in option.either], axis=0), place] = INACTIVE
        allowed = self._all_hold(self._space.required, genes)
        for clause in self._space.forbidden:
            allowed &= ~self._all_hold(clause, genes)
        return genes[allowed]

    def _drawn(self, places: Ints, rng: np.random.Generator, changed: bool = False) -> Ints:
        """Draws a value for each of these options from its prior: any, or one that is not the default."""
        points = places + rng.uniform(self._default_share[places] * changed, 1) * (1 - 1e-9)
        return np.searchsorted(self._line, points)

    def children(self, first: Ints, second: Ints, rng: np.random.Generator) -> Ints:
        """Returns a child for most pairs of rows. It is mostly like the `first`, and has a few mutations."""
        crossed = rng.random(first.shape) < rng.uniform(0, _MOST_CROSSED, (len(first), 1))
        genes = np.where((crossed & (second >= 0)) | (first < 0), second, first)
        genes = np.where(rng.random(first.shape) < _RESET, self.defaults, genes)
        changeable = 1 - self._default_share
        mutated = rng.random(first.shape) < _MUTATIONS * changeable / max(changeable.sum(), 1e-9)
        genes[mutated] = self._drawn(np.nonzero(mutated)[1], rng, changed=True)
        genes[genes < 0] = self._drawn(np.nonzero(genes < 0)[1], rng)
        return self._valid(genes)
