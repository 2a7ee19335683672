"""Learning a ranker from proofs, in such a way that no family's proofs bear on its own rankings."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.relevance.lessons import Lesson, Lessons
from slicewise.optimizer.relevance.likeness import Likeness, best_first
from slicewise.optimizer.relevance.ranker import FIRST_WEIGHTS, NO_LESSONS, Case, Ranker

FOLDS = 4
_FEWEST_EXAMPLES = 20
_MOST_EXAMPLES = 600  # there are few weights to fit, so further problems only vote
_RIVALS = 40  # an example has the used axioms, so many of those most like the goal, and as many random ones
_FREEDOM = 0.3  # the inverse of the regression's penalty


class Example(NamedTuple):
    """A sample of a proved problem's axioms, each of which stands for `shares` of them."""

    case: Case
    is_used: Bools
    shares: Floats


def _example(likeness: Likeness, used: Ints) -> Example:
    case, count = Case.of(likeness), len(likeness.axioms)
    shares = np.zeros(count, np.float32)
    shares[np.random.default_rng(count).choice(count, min(_RIVALS, count), replace=False)] = max(count / _RIVALS, 1)
    shares[best_first(likeness.scores(), _RIVALS)] = shares[used] = 1
    rows = np.flatnonzero(shares)
    return Example(Case(case.question, case.contents[rows], case.signals[rows]), np.isin(rows, used), shares[rows])


def _fitted(inputs: Floats, is_used: Bools, shares: Floats) -> Floats:
    spread = inputs.std(axis=0) + 1e-3
    model = LogisticRegression(C=_FREEDOM, max_iter=1000).fit((inputs - inputs.mean(axis=0)) / spread, is_used, shares)
    return (model.coef_[0] / spread).astype(np.float32)


def fold_of(family: str) -> int:
    return zlib.crc32(family.encode(errors="replace")) % FOLDS


class Syllabus:
    """The proofs that a campaign knows of. A problem is named by any number, and has one lesson for all its proofs."""

    def __init__(self) -> None:
        self._lessons: dict[int, tuple[str, Lesson]] = {}  # with the family
        self._examples: dict[int, Example] = {}

    def __len__(self) -> int:
        return len(self._lessons)

    def add(self, problem: int, family: str, likeness: Likeness, used: Ints) -> None:
        """`used` has the numbers of the axioms in all known proofs of the problem."""
        contents = np.unique(likeness.formulas.content[likeness.axioms[used]])
        self._lessons[problem] = family, Lesson(likeness.goal, contents)
        if 0 < len(used) < len(likeness.axioms) and (len(self._examples) < _MOST_EXAMPLES or problem in self._examples):
            self._examples[problem] = _example(likeness, used)

    def lessons(self, without_fold: int | None = None) -> tuple[Lessons, dict[str, Ints]]:
        """Returns the lessons, and the places of each family's among them."""
        kept = [(family, lesson) for family, lesson in self._lessons.values() if fold_of(family) != without_fold]
        places = defaultdict(list)
        for place, (family, _) in enumerate(kept):
            places[family].append(place)
        return Lessons.of([lesson for _, lesson in kept]), {family: np.array(own) for family, own in places.items()}

    def weights(self, without_fold: int | None = None) -> Floats:
        """Fits the weights, with each example's votes from other families than its own."""
        named = ((self._lessons[problem][0], example) for problem, example in self._examples.items())
        examples = [(family, example) for family, example in named if fold_of(family) != without_fold]
        if len(examples) < _FEWEST_EXAMPLES:
            return FIRST_WEIGHTS
        lessons, places = self.lessons(without_fold)
        rows = [(e.case.inputs(lessons, places[family]), e.is_used, e.shares) for family, e in examples]
        return _fitted(*map(np.concatenate, zip(*rows, strict=True)))

    def ranker(self) -> Ranker:
        """Returns the ranker for new problems."""
        return Ranker(self.lessons()[0], self.weights())


class BlindRankers:
    """For each family, a ranker that knows none of its proofs. `weights` are fitted without each fold in turn."""

    def __init__(self, syllabus: Syllabus, weights: Sequence[Floats]) -> None:
        self._lessons, self._places = syllabus.lessons()
        self.weights = weights

    def of(self, family: str) -> Ranker:
        return Ranker(self._lessons, self.weights[fold_of(family)], self._places.get(family, NO_LESSONS))
