import pytest
from support import write

from slicewise.optimizer.errors import ChangedError
from slicewise.optimizer.values import Conjectures
from slicewise.prover_runner import pins
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.problems.rewriting import runnable, statements


def test_several_conjectures_are_joined_as_asked(tmp_path):
    path = write(tmp_path / "a.p", "fof(a,conjecture,p). fof(b,axiom,r). fof(c,conjecture,q).")
    each, either = (ProblemReader(conjectures=meaning).read(path) for meaning in (Conjectures.ALL, Conjectures.ANY))
    assert each.digest != either.digest
    for problem, connective in ((each, "&"), (either, "|")):
        text = "".join(runnable(problem, tmp_path).path.read_text().split())
        assert text == f"fof(b,axiom,r).fof(c,conjecture,(p){connective}(q))."


def test_nested_selections_keep_only_the_formulas_that_both_name(tmp_path):
    write(tmp_path / "inner.ax", "fof(a,axiom,p). fof(b,axiom,q). fof(c,axiom,r).")
    write(tmp_path / "outer.ax", "include('inner.ax',[a,b]).")
    problem = ProblemReader().read(write(tmp_path / "a.p", "include('outer.ax',[b,c])."))
    assert problem.features["formulas"] == 1
    assert [statement.text for statement in statements(problem)] == [b"fof(b, axiom, q\n).\n"]


@pytest.mark.parametrize("meanwhile", ["fof(a,axiom,q).", "fof(a,axi"], ids=["changed", "half written"])
def test_work_is_repeated_if_an_include_was_rewritten_meanwhile(tmp_path, meanwhile):
    original = "fof(a,axiom,p)."
    include = write(tmp_path / "a.ax", original)
    problem = ProblemReader().read(write(tmp_path / "a.p", "include('a.ax')."))
    edits = [meanwhile + " % longer"]

    def work():
        if edits:
            write(include, edits.pop())
        return statements(problem)

    (statement,) = pins.while_unchanged(problem.pins, work, discard=lambda: write(include, original))
    assert statement.text == b"fof(a, axiom, p\n).\n"


def test_no_work_is_done_on_a_problem_that_stays_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(pins, "_PATIENCE_SECONDS", 0)
    problem = ProblemReader().read(write(tmp_path / "a.p", "fof(a,axiom,p)."))
    write(problem.path, "fof(a,axiom,~p).")
    with pytest.raises(ChangedError, match="has changed"):
        pins.while_unchanged(problem.pins, pytest.fail)
