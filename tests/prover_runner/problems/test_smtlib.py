import gzip
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import document, needs_vampire, quick, slicewise, write

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.languages.smtlib.commands import read_query
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.problems.sets.discovery import collect, find_problems
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover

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
        ("(assert q)\n(check-sat-assuming p)", "line 2: check-sat-assuming takes"),
        ("(assert p)\n(pop 1)", "line 2: a pop without"),
        ("\n(assert (p)", "line 2: a bracket"),
        ("(" * 10**6, "limit"),
    ],
    ids=range(5),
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
    arguments = ["--prover", "vampire", "--budget", 0.3, "--train-time", 1, "--holdout", 0, "--name", "n"]
    result = document("optimize", tmp_path / "set", *arguments, "--goal", "proof")
    assert result["training_problems"] == 9 and not result["refused"] and result["statuses"]["proved"]
    assert document("prove", "n", write(tmp_path / "misnamed.p", PROBLEM))["szs"] == "Unsatisfiable"
    slicewise("schedule", "n", "--format", "sh", "-o", tmp_path / "s.sh")
    assert subprocess.run([tmp_path / "s.sh", tmp_path / "set/p0.SMT2"], capture_output=True).stdout == b"unsat\n"


_DECLARED = "(declare-const p Bool) (declare-const q Bool) "


@pytest.mark.parametrize(
    ("script", "asserted", "runs_as_is"),
    [
        ("(assert p) (push 1) (assert q) (check-sat) (pop 1)", ["p", "q"], False),
        ("(assert p) (push) (assert q) (check-sat) (get-info :reason-unknown)", ["p", "q"], False),
        ("(assert p) (assert q) (check-sat) (get-info :reason-unknown)", ["p", "q"], True),
        ("(push 2) (assert false) (pop 1) (assert p) (check-sat) (pop 1) (assert false)", ["p"], False),
        ("(assert p) (push) (push) (assert false) (pop 2) (check-sat)", ["p"], False),
        (f"(assert false) (reset) {_DECLARED} (assert q) (check-sat)", ["q"], False),
        ('(assert p) (echo "<result>") (check-sat)', ["p"], False),
        ("(assert p) (check-sat-assuming (q (not p)))", ["p", "q", "(not p)"], False),
        ("(check-sat-assuming (|p| ; one\n (or (not p) |q|)))", ["|p|", "(or (not p) |q|)"], False),
        ("(assert p) (check-sat-assuming ())", ["p"], False),
    ],
)
def test_the_query_is_what_is_in_force_at_its_check_sat(script, asserted, runs_as_is):
    query = read_query((_DECLARED + script).encode())
    lines = query.text().decode().splitlines()
    assert (lines[2:], query.runs_as_is) == ([*(f"(assert {term})" for term in asserted), "(check-sat)"], runs_as_is)


@quick
@given(st.lists(st.sampled_from(["assert", "push 1", "push 2", "pop 1", "pop 2"]), max_size=12))
def test_scopes_agree_with_a_plain_stack(steps):
    levels, script = [[]], ""
    for number, step in enumerate(steps):
        if step == "assert":
            levels[-1].append(step := f"assert p{number}")
        elif step.startswith("push"):
            levels += [[] for _ in range(int(step[-1]))]
        elif len(levels) > int(step[-1]):
            del levels[-int(step[-1]) :]
        else:
            continue
        script += f"({step})"
    kept = [command.text.decode() for command in read_query(script.encode()).commands if command.name == b"assert"]
    assert kept == [f"({step})" for level in levels for step in level]


def test_the_files_of_sledgehammer_and_of_synthesis_are_problems(tmp_path):
    write(tmp_path / "prob_00001.smt_in", PROBLEM)
    write(tmp_path / "synthesis.smt2", "(set-logic LIA) (assert-synth ((x Int)) ((y Int)) (> y x))")
    assert [problem.features["conjectures"] for problem in collect(find_problems([tmp_path])).problems] == [0, 1]


@needs_vampire
@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("(assert (! p :named a)) (assert (not p)) (check-sat) (get-unsat-core)", Status.PROVED),
        ("(assert p) (check-sat) (get-unsat-core)", Status.SATISFIABLE),
        ("(assert p) (push 1) (assert (not p)) (pop 1) (check-sat)", Status.SATISFIABLE),
        (f"(assert false) (reset) {_DECLARED} (assert p) (check-sat)", Status.SATISFIABLE),
    ],
)
def test_vampire_answers_the_question_that_was_asked(tmp_path, script, status):
    prover, problem = load_prover("vampire"), ProblemReader().read(write(tmp_path / "a.smt2", _DECLARED + script))
    with Runner(prover, 1000) as runner:
        command = prover.baselines(Needs(), 9)["default"]
        assert runner.run(command, problem, 9).status is status
        if "core" in script:  # also as an exported script passes it on
            assert runner.run(command, replace(problem, needs_copy=False), 9).status is status
