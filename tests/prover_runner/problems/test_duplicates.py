from pathlib import Path

from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.problems.sets.duplicates import are_duplicates


def read(text):
    return ProblemReader().read(Path("a.p"), text.encode())


ORIGINAL = "fof(a,axiom,p(c)). fof(g,conjecture,q(c))."


def test_a_duplicate_may_differ_in_layout_names_and_order_but_not_in_its_goal():
    original = read(ORIGINAL)
    rewritten = read("% again\nfof(goal, conjecture, q( c )).\nfof(1, hypothesis, 'p'(c)).")
    swapped = read("fof(a,axiom,q(c)). fof(g,conjecture,p(c)).")
    assert are_duplicates([rewritten, swapped], [original.features], lambda _: original) == [True, False]


def test_equal_features_decide_if_the_original_is_gone():
    same = read(ORIGINAL + " % again")
    negated = read(ORIGINAL.replace("q(c)", "~q(c)"))
    assert are_duplicates([same, negated], [read(ORIGINAL).features], lambda _: None) == [True, False]
