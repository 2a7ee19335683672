"""Cutting a problem down to some of its axioms."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import needs_vampire, quick, write

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Cut, Ranking, Status, Strategy, Trial
from slicewise.prover_runner.execution.executors import TrialRunner
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.axioms.outline import Outline
from slicewise.prover_runner.problems.languages.statements import Role
from slicewise.prover_runner.problems.quick_read import quick_read
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.problems.rewriting import statements
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.output import premises_in, with_sources
from slicewise.prover_runner.provers.registry import load_prover

# By language: what comes first, a declaration of p{0}, an axiom from p{1} to p{2}, a hypothesis, and the goal p{0}.
FORMS = {
    "cnf": (
        "",
        "",
        "cnf({0}, axiom, ~p{1}(X) | p{2}(X)).",
        "cnf(h, hypothesis, p0(c)).",
        "cnf(g, negated_conjecture, ~p{0}(c)).",
    ),
    "fof": (
        "",
        "",
        "fof({0}, lemma, ![X]: (p{1}(X) => p{2}(X)), file('a.b', c)). % ).",
        "fof(h, hypothesis, p0(c)).",
        "fof(g, conjecture, p{0}(c)).",
    ),
    "tff": (
        "tff(u, type, u: $tType). tff(c, type, c: u).",
        "tff(t{0}, type, p{0}: u > $o).",
        "tff({0}, axiom, ![X: u]: (p{1}(X) => p{2}(X))).",
        "tff(h, hypothesis, p0(c)).",
        "tff(g, conjecture, p{0}(c)).",
    ),
    "thf": (
        "thf(u, type, u: $tType). thf(c, type, (c: u)).",
        "thf(t{0}, type, (p{0}: u > $o)).",
        "thf({0}, axiom, (![X: u]: ((p{1} @ X) => (p{2} @ X)))).",
        "thf(h, hypothesis, p0 @ c).",
        "thf(g, conjecture, p{0} @ c).",
    ),
    "smt2": (
        "(set-logic ALL)(set-info :status unsat)(declare-sort U 0)(declare-const c U)",
        "(declare-fun |p{0}| (U) Bool)",
        "(assert (! (forall ((x U)) (=> (p{1} x) (p{2} x))) :named {0}))",
        "(assert (p0 c))",
        "(assert (not (p{0} c)))(check-sat)",
    ),
}
CHAIN = [(5, 6), (0, 1), (3, 4), (1, 2)]


def text_of(language, links, goal):
    start, declaration, axiom, hypothesis, conjecture = FORMS[language]
    axioms = (axiom.format(f"a{number}", *link) for number, link in enumerate(links))
    return "\n".join([start, *map(declaration.format, range(8)), *axioms, hypothesis, conjecture.format(goal)])


def read(text):
    return ProblemReader().read(Path("/problem"), text if isinstance(text, bytes) else text.encode())


@quick
@given(st.sampled_from(list(FORMS)), st.lists(st.tuples(*[st.integers(0, 7)] * 2), min_size=1), st.data())
def test_a_cut_problem_parses_and_is_a_subset_that_lacks_only_axioms_and_their_types(language, links, data):
    whole = read(text_of(language, links, 7))
    kept = sorted(data.draw(st.sets(st.integers(0, len(links) - 1))))
    text = Outline(whole).cut(kept).text
    remaining = iter(statements(whole))
    assert all(statement in remaining for statement in statements(read(text)))  # in the same order, too
    again = Outline(read(text))
    assert again.has_goal and again.names(range(len(again.axioms))) == [f"a{number}" for number in kept]
    assert sum(statement.role is Role.PREMISE for statement in statements(read(text))) == len(kept) + 1
    symbols = {0, 7, *(symbol for number in kept for symbol in links[number])}
    declared = {n for n in range(8) if (form := FORMS[language][1].format(n).encode()) and form in text}
    assert declared == (symbols if FORMS[language][1] else set())


@pytest.mark.parametrize(
    ("name", "language"),
    [
        *(("e", language) for language in ("cnf", "fof", "tff")),
        ("z3", "smt2"),
        ("cvc5", "smt2"),
        *(pytest.param("vampire", language, marks=needs_vampire) for language in ("thf", "smt2")),
    ],
)
def test_a_prover_names_the_axioms_that_it_used_and_a_model_of_a_cut_is_no_answer(tmp_path, name, language):
    problem = ProblemReader().read(
        write(tmp_path / f"a.{'smt2' if language == 'smt2' else 'p'}", text_of(language, CHAIN, 2))
    )
    prover = load_prover(name)
    plain = prover.space(Needs()).strategy(prover.default_settings)
    with Runner(prover, 1000) as runner:
        trials = TrialRunner(runner, plain)
        for kept in ([1, 2, 3], None):
            assert trials.run(Trial(0, plain, 5, asks_axioms=True), problem, kept).outcome.axioms == ("a1", "a3")
        assert trials.run(Trial(0, plain, 5), problem, [1, 3]).outcome.status is Status.PROVED
        assert trials.run(Trial(0, plain, 1), problem, []).outcome.status in (Status.GAVE_UP, Status.TIMEOUT)


def test_definitions_stay_if_the_rest_needs_them():
    text = """fof(inner, definition, ![X]: (guard(X) => (inner(X) <=> base(X)))). fof(idle, definition, idle = f(c)).
    fof(outer, definition, ![X]: (outer(X) <=> inner(X))). vampire(option, sos, on). fof(a, axiom, p(idle)).
    fof(g, conjecture, outer(c) & guard(c))."""
    outline = Outline(read(text))
    without, with_axiom = outline.cut([]).text, outline.cut([0]).text
    assert all(word in without for word in (b"fof(inner", b"fof(outer", b"vampire(")) and b"idle" not in without
    assert b"fof(idle" in with_axiom


def test_smtlib_is_cut_only_if_its_goal_is_plain_and_keeps_an_assertion_whose_name_is_used():
    start = (
        "(declare-fun p (Int) Bool)(assert (! (forall ((x Int)) (p x)) :named all))(assert (exists ((x Int)) (p x)))"
    )
    assert not Outline(read(start + "(assert (p 1))(check-sat)")).has_goal
    outline = Outline(read(start + "(assert (not all))(check-sat)"))
    assert b"forall" in outline.cut([]).text and b"exists" not in outline.cut([]).text
    assert outline.names([0, 1]) == ["all", "#2"] and outline.numbers(["#2"]).tolist() == [1]


def test_an_axiom_is_known_by_its_content():
    text = """fof(a, axiom, ![X, Y]: p(X, Y)). fof('other name', lemma, ! [A,B] : /* c */ p(A,B), unknown).
    fof(a, axiom, ![X, Y]: p(Y, X))."""
    first, renamed, swapped = Outline(read(text)).formulas.content
    assert first == renamed != swapped


def test_includes_are_selected_and_read_again_only_when_they_change_and_proofs_name_them(tmp_path):
    shared = write(tmp_path / "it's.ax", "fof('a\\'s', axiom, p). fof(b, axiom, q). fof(c, axiom, r).")
    path = write(tmp_path / "a.p", "fof(d, axiom, s). include('it\\'s.ax', ['a\\'s', c]). fof(g, conjecture, p).")
    outline = Outline(ProblemReader().read(path))
    assert outline.names([0, 1, 2]) == ["d", "a's", "c"] and outline.numbers(["a's"]).tolist() == [1]
    proof = with_sources("file('/tmp/x's.p','a\\'s') file('/tmp/x.p', g)", outline.cut([1]))
    assert proof == f"file('{tmp_path}/it\\'s.ax','a\\'s') file('{path}', g)"
    write(shared, "fof(c, axiom, changed).")
    assert b"changed" in Outline(ProblemReader().read(path)).cut([1]).text


def test_the_axioms_of_a_proof_are_found_though_its_path_has_a_bare_apostrophe():
    assert premises_in("fof(f1,axiom,(p),\n  file('/it's.p','a')).", read("fof(a, axiom, p).")) == ["a"]


def test_a_syntax_error_names_its_file(tmp_path):
    with pytest.raises(InputError, match=r"a\.p: line 2"):
        Outline(quick_read(write(tmp_path / "a.p", "fof(a, axiom, p).\nfof(g, conjecture, p")))


def test_a_cut_is_part_of_a_strategys_name_and_is_kept_from_the_prover():
    strategy = Strategy("--auto @order:8", {"auto": "on", "axioms": "8", "ranking": "order"}, prover="e")
    assert strategy.cut == Cut(Ranking.ORDER, 8) and strategy.uncut.name == "--auto" and not strategy.uncut.cut
