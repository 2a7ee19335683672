"""The three rankings. `learned` weighs an axiom's likeness, its place in the file and the votes of earlier proofs."""

import io
from typing import NamedTuple

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.relevance.lessons import Lessons, Question, Vote
from slicewise.optimizer.relevance.likeness import Likeness, Measure, best_first
from slicewise.optimizer.values import Ranking

_LEADERS = 16
_NEARBY = 4  # axioms on each side in the file
_VOTE_SCALE = 200.0  # votes count in proportion up to about the inverse of this, and then by their logarithm
NO_LESSONS: Ints = np.zeros(0, int)


class Case(NamedTuple):
    """Axioms of one problem, with all that is known of them without proofs."""

    question: Question
    contents: Ints
    signals: Floats  # a row for each axiom, which starts with its `Measure.COSINE`

    @classmethod
    def of(cls, likeness: Likeness) -> "Case":
        contents = likeness.formulas.content[likeness.axioms]
        question = Question(likeness.goal, likeness.weights, contents[best_first(likeness.scores(), _LEADERS)])
        places = np.arange(len(contents), dtype=np.float32)
        direct, indirect = likeness.direct, likeness.indirect()
        ranks = (np.argsort(np.argsort(-measures[:, Measure.COSINE], kind="stable")) for measures in (direct, indirect))
        # Libraries keep related axioms together.
        nearby = np.convolve(likeness.scores(), np.ones(2 * _NEARBY + 1))[_NEARBY:-_NEARBY] / (2 * _NEARBY + 1)
        columns = direct, indirect, *ranks, nearby, places, places[::-1]
        return cls(question, contents, np.log1p(np.column_stack(columns), dtype=np.float32))

    def inputs(self, lessons: Lessons, hidden: Ints) -> Floats:
        return np.hstack([self.signals, np.log1p(_VOTE_SCALE * lessons.votes(self.question, self.contents, hidden))])


# These serve until there are enough proofs to fit weights: likeness, plus the neighbours' votes.
FIRST_WEIGHTS: Floats = np.zeros(2 * len(Measure) + 5 + len(Vote), np.float32)
FIRST_WEIGHTS[[Measure.COSINE, Vote.NEIGHBOURS - len(Vote)]] = 1, 0.03


class Ranker(NamedTuple):
    """Ranks with all `lessons` but the `hidden` ones."""

    lessons: Lessons = Lessons.of([])
    weights: Floats = FIRST_WEIGHTS
    hidden: Ints = NO_LESSONS

    def best(self, likeness: Likeness, ranking: Ranking, count: int) -> Ints:
        """Returns the numbers of up to `count` axioms, the best first."""
        if ranking is Ranking.ORDER:
            return np.arange(min(count, len(likeness.axioms)))
        if ranking is Ranking.LIKENESS:
            return best_first(likeness.scores(), count)
        inputs = Case.of(likeness).inputs(self.lessons, self.hidden)
        return best_first(np.einsum("ij,j", inputs, self.weights), count)  # BLAS would start threads beside the provers

    def to_bytes(self) -> bytes:
        """Returns a NumPy .npz file."""
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, weights=self.weights, **self.lessons.arrays())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Ranker":
        arrays = np.load(io.BytesIO(content))
        return cls(Lessons.from_arrays(arrays), arrays["weights"])
