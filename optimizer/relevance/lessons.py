"""What earlier proofs say of a new goal: nearest neighbours among their goals, on SciPy's sparse matrices."""

from collections.abc import Mapping, Sequence
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.relevance.likeness import best_first

_NEIGHBOURS = 40
_COMMONEST = 1000  # a term or an axiom of more lessons says little, and would make a search slower as they grow


class Lesson(NamedTuple):
    """A proved problem."""

    goal: Ints  # its distinct terms
    used: Ints  # the distinct contents of the axioms in its proofs


class Question(NamedTuple):
    """A goal, as far as lessons can compare it."""

    terms: Ints
    weights: Floats
    leaders: Ints  # the contents of the axioms most like it


class Vote(IntEnum):
    """The columns that `Lessons.votes` gives for each axiom."""

    NEIGHBOURS = 0  # its use for the most similar goals
    TERMS = auto()  # how often it was used for a goal with one of these terms
    COMPANIONS = auto()  # how often it was used with one of the leaders
    USES = auto()  # in all


def _incidence(rows: Sequence[Ints]) -> tuple[Ints, csr_array]:
    """Returns the distinct keys in order, and a matrix that says which of them each row has."""
    keys, columns = np.unique(np.concatenate([np.zeros(0, np.int64), *rows]), return_inverse=True)
    starts = np.cumsum([0, *map(len, rows)])
    return keys, csr_array((np.ones(len(columns), np.float32), columns, starts), (len(rows), len(keys)))


def _find(keys: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Returns the places in `wanted` of those that are among the sorted `keys`, and their places there."""
    places = np.searchsorted(keys, wanted)
    found = np.flatnonzero(places < len(keys))
    found = found[keys[places[found]] == wanted[found]]
    return found, places[found]


class Lessons:
    """`goals` and `uses` have a row for each lesson, and a column for each of `terms` and of `axioms`."""

    def __init__(self, terms: Ints, goals: csr_array, axioms: Ints, uses: csr_array) -> None:
        self._terms, self._goals, self._axioms, self._uses = terms, goals, axioms, uses
        self._by_term, self._by_axiom = goals.T.tocsr(), uses.T.tocsr()
        self._sizes = np.sqrt(np.diff(goals.indptr) + 1)
        self._totals = np.diff(self._by_axiom.indptr)

    @classmethod
    def of(cls, lessons: Sequence[Lesson]) -> "Lessons":
        return cls(*_incidence([lesson.goal for lesson in lessons]), *_incidence([lesson.used for lesson in lessons]))

    def arrays(self) -> dict[str, Ints]:
        matrices = {"goals": self._goals, "uses": self._uses}
        parts = {f"{name}_{part}": getattr(m, part) for name, m in matrices.items() for part in ("indices", "indptr")}
        return {"terms": self._terms, "axioms": self._axioms} | parts

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Lessons":
        def matrix(name: str, keys: Ints) -> tuple[Ints, csr_array]:
            indices, starts = arrays[f"{name}_indices"], arrays[f"{name}_indptr"]
            return keys, csr_array((np.ones(len(indices), np.float32), indices, starts), (len(starts) - 1, len(keys)))

        return cls(*matrix("goals", arrays["terms"]), *matrix("uses", arrays["axioms"]))

    def _sharing(self, index: csr_array, keys: Ints, wanted: Ints, weights: Floats, is_seen: Floats) -> Floats:
        """Returns, for each lesson, the weight of the `wanted` keys that it has, and its share of that weight."""
        found, rows = _find(keys, wanted)
        is_telling = index.indptr[rows + 1] - index.indptr[rows] <= _COMMONEST
        holders, weights = index[rows[is_telling]], weights[found[is_telling]]
        return (holders.T @ np.stack([weights, weights / (holders @ is_seen + 1)], axis=1)).T * is_seen

    def votes(self, question: Question, contents: Ints, hidden: Ints) -> Floats:
        """Returns each `Vote` for the axioms with these `contents`, as if the `hidden` lessons did not exist."""
        votes = np.zeros((len(contents), len(Vote)), np.float32)
        is_seen = np.ones(len(self._sizes), np.float32)
        is_seen[hidden] = 0
        weights = question.weights**2 / (np.sum(question.weights**2) + 1e-6)
        shared, by_terms = self._sharing(self._by_term, self._terms, question.terms, weights, is_seen)
        places = np.arange(len(question.leaders), dtype=np.float32)
        _, by_leaders = self._sharing(self._by_axiom, self._axioms, question.leaders, 1 / (2 + places), is_seen)
        similarity = shared * np.sqrt(len(question.terms) + 1) / self._sizes
        found, columns = _find(self._axioms, contents)
        ballots = {Vote.NEIGHBOURS: similarity**2, Vote.TERMS: by_terms, Vote.COMPANIONS: by_leaders}
        for vote, ballot in ballots.items():
            voters = best_first(ballot, _NEIGHBOURS)
            votes[found, vote] = (ballot[voters] @ self._uses[voters])[columns]
        uses = (self._totals - self._uses[hidden].sum(axis=0))[columns]
        votes[found, Vote.USES] = uses / (is_seen.sum() + _NEIGHBOURS)
        return votes
