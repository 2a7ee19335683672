"""How like its problem's goal each axiom is. This needs no proof."""

from enum import IntEnum, auto

import numpy as np
from numba import njit
from numpy.typing import NDArray

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.relevance.formulas import Formulas

_TABLE_BITS = (14, 22)  # the fewest and the most; terms that share a slot count as one
_LEADERS = 12  # the axioms that are added to the goal for a second comparison
_LEADER_WEIGHT = 0.25


class Measure(IntEnum):
    """The columns that `Likeness` gives for each axiom. Terms are weighted by their rarity."""

    COSINE = 0
    SYMBOL_SHARE = auto()  # of its symbols that the goal has
    TERM_SHARE = auto()  # the same for its other terms
    STRANGERS = auto()  # the weight of its symbols that the goal lacks
    STRANGEST = auto()  # that of the rarest of those
    RAREST_SHARED = auto()  # the weight of the rarest symbol that both have
    SIZE = auto()  # the weight of all its terms


@njit(cache=True, nogil=True)
def _count(formulas: Formulas, counts: NDArray[np.int32]) -> None:
    for row in range(len(formulas.first)):
        for at in range(formulas.first[row], formulas.last[row]):
            counts[formulas.terms[at] & (len(counts) - 1)] += 1


@njit(cache=True, nogil=True, fastmath=True)
def _compare(formulas: Formulas, rows: Ints, counts: Ints, rarity: Floats, wanted: Floats, measures: Floats) -> None:
    """`wanted` says, from 0 to 1, how far each slot's term is in the goal. The cosines still lack its norm."""
    for place, row in enumerate(rows):
        shared = size = symbols = shared_symbols = strangest = rarest = squares = product = np.float32(0)
        for at in range(formulas.first[row], formulas.last[row]):
            slot = formulas.terms[at] & (len(counts) - 1)
            weight = rarity[counts[slot]]
            common, is_symbol = weight * wanted[slot], np.float32(slot & 1)
            size, shared = size + weight, shared + common
            squares, product = squares + weight * weight, product + weight * common
            symbols, shared_symbols = symbols + weight * is_symbol, shared_symbols + common * is_symbol
            strangest, rarest = max(strangest, (weight - common) * is_symbol), max(rarest, common * is_symbol)
        own = measures[place]
        own[Measure.COSINE.value] = product / np.sqrt(squares + 1e-6)
        own[Measure.SYMBOL_SHARE.value] = (shared_symbols + 0.1) / (symbols + 0.1)
        own[Measure.TERM_SHARE.value] = (shared - shared_symbols + 0.1) / (size - symbols + 0.2)
        own[Measure.STRANGERS.value] = symbols - shared_symbols
        own[Measure.STRANGEST.value], own[Measure.RAREST_SHARED.value] = strangest, rarest
        own[Measure.SIZE.value] = size


class Likeness:
    """Compares a problem's axioms with its goal and hypotheses, whose terms are `goal` and weigh `weights`.

    A term's weight is its inverse document frequency among the problem's own formulas.
    """

    def __init__(self, formulas: Formulas) -> None:
        self.formulas, self.axioms, self.goal = formulas, formulas.axioms(), formulas.goal_terms()
        self._counts = np.zeros(2 ** int(np.clip(len(formulas.terms).bit_length(), *_TABLE_BITS)), np.int32)
        _count(formulas, self._counts)
        self._rarity = np.log1p(len(formulas.part) / np.arange(1, self._counts.max() + 2, dtype=np.float32))
        self.weights = self._rarity[self._counts[self._slots(self.goal)]]
        self.direct = self._measures(np.zeros(len(self._counts), np.float32))

    def _slots(self, terms: Ints) -> Ints:
        return terms & (len(self._counts) - 1)

    def _measures(self, wanted: Floats) -> Floats:
        wanted[self._slots(self.goal)] = 1
        measures = np.empty((len(self.axioms), len(Measure)), np.float32)
        _compare(self.formulas, self.axioms, self._counts, self._rarity, wanted, measures)
        measures[:, Measure.COSINE] /= np.linalg.norm(self.weights) + 1e-6
        return measures

    def scores(self) -> Floats:
        """Returns the scores of the ranking `likeness`."""
        return self.direct[:, Measure.COSINE]

    def indirect(self) -> Floats:
        """Returns the measures against a goal that also has, in part, the terms of the axioms most like it."""
        wanted = np.zeros(len(self._counts), np.float32)
        formulas = self.formulas
        for row in self.axioms[best_first(self.scores(), _LEADERS)]:
            slots = self._slots(formulas.terms[formulas.first[row] : formulas.last[row]])
            wanted[slots] += _LEADER_WEIGHT * (1 - wanted[slots])
        return self._measures(wanted)


def best_first(scores: Floats, count: int) -> Ints:
    """Returns the places of the `count` highest scores."""
    places = np.flatnonzero(scores >= np.partition(scores, -count)[-count]) if count < len(scores) else slice(None)
    return np.arange(len(scores))[places][np.argsort(-scores[places], kind="stable")[:count]]
