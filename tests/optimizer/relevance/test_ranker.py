"""Rankings of axioms, on a library where each topic needs a lemma that looks nothing like its goals."""

from pathlib import Path

import numpy as np
import pytest

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.relevance.likeness import Likeness
from slicewise.optimizer.relevance.ranker import Ranker
from slicewise.optimizer.relevance.teaching import FOLDS, BlindRankers, Syllabus
from slicewise.optimizer.strategies.cuts import cut_choices
from slicewise.optimizer.values import Ranking
from slicewise.prover_runner.problems.axioms.outline import Outline
from slicewise.prover_runner.problems.problem import Problem

TOPICS = 12


def problem(number):
    """Axiom 0 is the problem's own fact, which no other has. Axiom 1 + topic is its lemma, under a new name."""
    topic = number % TOPICS
    lines = [f"fof(own, axiom, t{topic}(c{number}))."]
    lines += [f"fof(n{number}_{other}, axiom, ![X]: lemma{other}(X))." for other in range(100)]
    lines += [f"fof(decoy, axiom, t{other % TOPICS}(d{other}))." for other in range(100)]
    text = "\n".join([*lines, f"fof(g, conjecture, t{topic}(c{number}) & goal)."])
    return Likeness(Outline(Problem(Path("/"), Path("/"), text=text.encode())).formulas), [0, 1 + topic]


def taught(numbers):
    syllabus = Syllabus()
    for number in numbers:
        likeness, used = problem(number)
        syllabus.add(number, f"family{number % 7}", likeness, np.array(used))
    return syllabus


def test_proofs_teach_what_likeness_misses_and_an_unseen_axiom_still_ranks_high():
    ranker = Ranker.from_bytes(taught(range(60)).ranker().to_bytes())
    for likeness, used in map(problem, range(100, 100 + TOPICS)):
        assert sorted(ranker.best(likeness, Ranking.LEARNED, 2)) == used
        by_likeness = ranker.best(likeness, Ranking.LIKENESS, 8).tolist()
        assert by_likeness[0] == Ranker().best(likeness, Ranking.LEARNED, 1) == 0 and used[1] not in by_likeness
        assert ranker.best(likeness, Ranking.ORDER, 3).tolist() == [0, 1, 2]


def test_a_familys_proofs_change_nothing_in_its_own_rankings():
    def ranking(numbers, family):
        syllabus = taught(numbers)
        ranker = BlindRankers(syllabus, list(map(syllabus.weights, range(FOLDS)))).of(family)
        return ranker.best(problem(3)[0], Ranking.LEARNED, 200).tolist()

    others = [number for number in range(70) if number % 7 != 3]
    assert ranking(range(70), "family3") == ranking(others, "family3")
    assert ranking(range(70), "family4") != ranking(others, "family4")


@pytest.mark.parametrize(
    ("axioms", "fix", "forbid", "counts", "rankings"),
    [
        (127, [], [], 0, 0),
        (128, [], [], 6, 3),
        (5000, [], ["ranking=order", "axioms=8"], 11, 2),
        (20, ["axioms=5"], [], 1, 3),
        *((5000, [], [name], 0, 0) for name in ("axioms", "ranking")),
        (5000, ["axioms=all"], [], 0, 0),
    ],
)
def test_large_problems_get_cuts_unless_the_user_forbids_them(axioms, fix, forbid, counts, rankings):
    choices = cut_choices(axioms, fix, forbid)
    assert (len(choices.get("axioms", ())), len(choices.get("ranking", ()))) == (counts, rankings)


@pytest.mark.parametrize("text", ["axioms", "axioms=0", "axioms=-4", "axioms=", "ranking=best"])
def test_a_bad_value_is_refused(text):
    with pytest.raises(InputError, match="takes"):
        cut_choices(500, [text], [])
