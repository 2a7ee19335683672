"""The three rankings. `learned` weighs an axiom's likeness, its place in the file and the votes of earlier proofs."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.relevance.lessons import Lessons, Question, Vote
from slicewise.optimizer.relevance.likeness import Likeness, Measure, best_first
from slicewise.optimizer.values import Ranking

_LEADERS = 16
_ROWS = 384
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
        relative = likeness.scores() / (likeness.scores().max(initial=0) + 1e-6)
        columns = likeness.direct, likeness.indirect(), relative, places, places[::-1]
        return cls(question, contents, np.log1p(np.column_stack(columns)))

    def inputs(self, lessons: Lessons, hidden: Ints) -> Floats:
        return np.hstack([self.signals, np.log1p(_VOTE_SCALE * lessons.votes(self.question, self.contents, hidden))])


Network = Sequence[Floats]  # the weights and then the biases of each layer; all but the last are rectified


def scores_of(network: Network, inputs: Floats) -> Floats:
    """Takes a few rows at a time, since for more BLAS would start threads, which take CPU time from the provers."""

    def outputs(values: Floats) -> Floats:
        for weights, biases in zip(network[:-2:2], network[1:-2:2], strict=True):
            values = np.maximum(values @ weights + biases, 0)
        return (values @ network[-2])[:, 0]

    return np.concatenate([outputs(inputs[first : first + _ROWS]) for first in range(0, len(inputs), _ROWS)])


def _first_network() -> Network:
    """Returns the weights that serve until enough proofs can fit some: likeness, plus the neighbours' votes."""
    weights = np.zeros((2 * len(Measure) + 3 + len(Vote), 1), np.float32)
    weights[Measure.COSINE], weights[Vote.NEIGHBOURS - len(Vote)] = 1, 0.03
    return weights, np.zeros(1, np.float32)


FIRST_NETWORK = _first_network()


class Ranker(NamedTuple):
    """Ranks with all `lessons` but the `hidden` ones."""

    lessons: Lessons = Lessons.of([])
    network: Network = FIRST_NETWORK
    hidden: Ints = NO_LESSONS

    def best(self, likeness: Likeness, ranking: Ranking, count: int) -> Ints:
        """Returns the numbers of up to `count` axioms, the best first."""
        if ranking is Ranking.ORDER:
            return np.arange(min(count, len(likeness.axioms)))
        if ranking is Ranking.LIKENESS:
            return best_first(likeness.scores(), count)
        return best_first(scores_of(self.network, Case.of(likeness).inputs(self.lessons, self.hidden)), count)

    def to_bytes(self) -> bytes:
        """Returns a NumPy .npz file."""
        buffer = io.BytesIO()
        layers = {f"network_{place}": array for place, array in enumerate(self.network)}
        np.savez(buffer, allow_pickle=False, **self.lessons.arrays(), **layers)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Ranker":
        arrays = np.load(io.BytesIO(content))
        return cls(Lessons.from_arrays(arrays), [arrays[name] for name in arrays if name.startswith("network")])
