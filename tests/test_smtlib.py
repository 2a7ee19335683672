import gzip
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import document, needs_vampire, quick, slicewise, write

from optimizer.errors import InputError
from optimizer.values import Status
from prover_runner.problems import ProblemReader

PROBLEM = """; (assert false)
(set-logic UFLIA)
(set-info :source |a (note|)
(set-info :status unsat)
(declare-fun f (Int) Int)
(assert (forall ((x Int)) (! (> (f x) x) :pattern ((f x)))))
(assert (not (or (> (f 3) 2) (= (|f| 1) 0))))
(check-sat)
"""


def test_features_and_status(tmp_path):
    problem = ProblemReader().read(write(tmp_path / "a.smt2", PROBLEM))
    wanted = {
        "formulas": 3,
        "type_declarations": 1,
        "atoms": 3,
        "equality_atoms": 1,
        "variables": 1,
        "numerals": 4,
        "unary_functions": 1,
    }
    assert {name: problem.features[name] for name in wanted} == wanted
    assert problem.expected is Status.PROVED and problem.has_arithmetic
    assert list(problem.features) == list(ProblemReader().read(write(tmp_path / "a.p", "fof(a,axiom,p).")).features)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(assert p)(check-sat)\n(check-sat)", "line 2: a second check-sat"),
        ("(assert p)\n(pop 1)", "line 2: a pop without"),
        ("\n(assert (p)", "line 2: a bracket"),
        ("(" * 10**6, "limit"),
    ],
    ids=range(4),
)
def test_bad_files_are_refused_with_the_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        ProblemReader().read(write(tmp_path / "a.smt2", text))


words = st.sampled_from(["forall", "let", "!", "_", "as", "ite", "not", "=", "x", "1", "||", '"', "|", ";", "assert"])


@quick
@given(
    st.lists(st.recursive(words, lambda inner: st.lists(inner, max_size=4).map(lambda parts: f"({' '.join(parts)})")))
)
def test_any_text_is_read_or_refused(tmp_path_factory, terms):
    text = "(assert p)" + "".join(f"(assert {term})" for term in terms)
    try:
        assert ProblemReader().read(tmp_path_factory.getbasetemp() / "a.smt2", text.encode()).features["formulas"] >= 1
    except InputError as error:
        assert "line 1" in str(error)


@needs_vampire
def test_vampire_trains_and_proves(tmp_path):
    for index in range(8):
        write(tmp_path / f"set/p{index}.SMT2", PROBLEM.replace("(f 3)", f"(f {index + 3})"))
    write(tmp_path / "set/packed.smt2.gz", gzip.compress(PROBLEM.replace("\n", "\r\n").encode() + b"; more"))
    arguments = ["--prover", "vampire", "--budget", 0.5, "--train-time", 1.5, "--holdout", 0, "--name", "n"]
    result = document("optimize", tmp_path / "set", *arguments)
    assert result["training_problems"] == 9 and not result["refused"] and result["statuses"]["proved"]
    assert document("prove", "n", write(tmp_path / "misnamed.p", PROBLEM), "--budget", 5)["szs"] == "Unsatisfiable"
    slicewise("schedule", "n", "--format", "sh", "--budget", 5, "-o", tmp_path / "s.sh")
    assert b"Unsatisfiable" in subprocess.run([tmp_path / "s.sh", tmp_path / "set/p0.SMT2"], capture_output=True).stdout
