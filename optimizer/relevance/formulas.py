"""A problem's formulas as arrays of hashes, which is all that a ranking sees of them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slicewise.optimizer.arrays import Ints


class Part(IntEnum):
    """What a formula is to its problem, which decides whether it may be dropped."""

    FIXED = 0  # always kept
    GOAL = 1
    HYPOTHESIS = 2  # always kept, and part of what axioms are compared with
    AXIOM = 3
    DEFINITION = 4  # a type or a definition, which is kept if what is kept has its symbol


class Formulas(NamedTuple):
    """The *terms* of formula `i` are `terms[first[i] : last[i]]`.

    They are 31-bit hashes: odd ones of its symbols, and even ones of its pairs of nested symbols and of its subterms.
    """

    part: NDArray[np.uint8]
    content: NDArray[np.int64]  # a hash that ignores its name, its layout and the names of its variables
    defines: NDArray[np.int32]  # the term of the symbol that it introduces, or 0
    first: NDArray[np.int64]
    last: NDArray[np.int64]
    terms: NDArray[np.int32]

    def axioms(self) -> Ints:
        """Returns the rows of the axioms. An axiom's *number* is its place in this list."""
        return np.flatnonzero(self.part == Part.AXIOM)

    def terms_of(self, rows: Ints) -> Ints:
        """Returns the distinct terms of these formulas, in order."""
        return np.unique(np.concatenate([self.terms[:0], *(self.terms[self.first[i] : self.last[i]] for i in rows)]))

    def goal_terms(self) -> Ints:
        return self.terms_of(np.flatnonzero((self.part == Part.GOAL) | (self.part == Part.HYPOTHESIS)))
