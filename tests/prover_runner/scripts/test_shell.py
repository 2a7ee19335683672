"""Exported shell scripts."""

import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from script_samples import FALSE_GOAL, THEOREM, TWO_GOALS, script_of, shell
from support import BOTH_PROVERS, ROOT, fake_problems, fake_prover, mode, processes_with, quick, strategy, write

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import ANSWERS, Goal, Schedule, Slice, Status
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.processes.jobs import Finished
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.scripts.awk_input_check import INPUT_CHECK
from slicewise.prover_runner.scripts.shell import Slicing, shell_script


def test_a_script_runs_its_cores_at_once_and_leaves_nothing_running(tmp_path):
    prover = load_prover(str(fake_prover(tmp_path, list("abc"))))
    slices = [Slice(strategy(mode, mode=mode), seconds) for mode, seconds in (("a", 3600), ("b", 0.1), ("c", 3600))]
    script = write(tmp_path / "s.sh", shell_script([prover], Needs(), Schedule(3600, tuple(slices), cores=2)))
    problem = fake_problems(tmp_path / "problems", ["c"]) / "p000.p"
    done = subprocess.run(["sh", script, problem], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "% SZS status Theorem\n", "")
    assert sorted(line[0] for line in (tmp_path / "calls").read_text().splitlines()) == ["a", "b", "c"]
    assert not processes_with(str(problem))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "not a file"),
        ("", "holds no formula"),
        ("% fof(a, axiom, p).\n# more\n/* 50%\nfof(a, axiom, p).\n*/\n", "holds no formula"),
        ("(set-logic UF) ; (assert false)\n(check-sat)", "holds no formula"),
        ("fof(a, axiom, p).\r% a remark\rfof(b, axiom, ~p).\r", "carriage return"),
        (TWO_GOALS, "several conjectures"),
        ("fof(a, conjecture, p). fof(\nb,\nconjecture, q).", "several conjectures"),
        ("include('goal.ax').\nfof(b, conjecture, q).", "several conjectures"),
        ("include('empty.ax').", "holds no formula"),
        ("(assert-not p) (assert-not q)", "several conjectures"),
        ("fof(a, question, ?[X]: p(X)). fof('b, c', conjecture, q).", "several conjectures"),
        ("(assert false)\n(reset)\n(assert true)\n(check-sat)", "incremental"),
        ("(assert true) (check-sat) (assert false) (check-sat)", "incremental"),
    ],
)
def test_a_script_refuses_what_is_not_one_problem(tmp_path, text, cause):
    write(tmp_path / "goal.ax", "include('goal.ax').\nfof(a, conjecture, p).")
    write(tmp_path / "empty.ax", "% nothing")
    problem = tmp_path if text is None else write(tmp_path / "a.p", text)
    done = subprocess.run(["sh", script_of(tmp_path, "e"), problem], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


_WORDS = [
    ["fof", "(", name, ",", role, ",", "p('%', question, x)", ")", "."]
    for name in ("n", "'a, b'")
    for role in ("axiom", "conjecture", "question")
]


_GAPS = ["", " ", "\n", "\r\n", " % it's a conjecture\n", "/* don't\nfof(a, conjecture, p). */"]


@quick
@given(st.lists(st.sampled_from(_WORDS), max_size=4), st.randoms(use_true_random=False))
def test_a_script_and_the_reader_refuse_the_same_problems(tmp_path_factory, formulas, random):
    text = "".join(random.choice(_GAPS) + word for formula in formulas for word in formula)
    screened = subprocess.run(["awk", INPUT_CHECK], input=text, capture_output=True, text=True)
    try:
        ProblemReader().read(tmp_path_factory.getbasetemp() / "a.p", text.encode())
    except InputError as error:
        assert screened.returncode == 1 and ("conjectures" in screened.stdout) == ("conjectures" in str(error))
    else:
        assert screened.stdout == "p\n"


def test_a_script_is_not_misled_by_comments_and_names(tmp_path):
    text = "/* it's 50% */ fof(a, axiom, p(x, question, '/*')). % fof(b, conjecture, q).\nfof(c, conjecture, $true)."
    assert shell('sh "$1" "$2"', script_of(tmp_path, "e"), write(tmp_path / "a.p", text)).returncode == 0
    lenient = script_of(tmp_path, "e", several_conjectures=True)
    assert shell('sh "$1" "$2"', lenient, write(tmp_path / "b.p", TWO_GOALS)).returncode == 0


@pytest.mark.parametrize(("goal", "codes"), [(Goal.PROOF, [0, 1]), (Goal.MODEL, [1, 0]), (Goal.ANY, [0, 0])])
@pytest.mark.parametrize("name", BOTH_PROVERS)
def test_a_script_succeeds_only_if_the_goal_is_met(tmp_path, name, goal, codes):
    script = script_of(tmp_path, name, goal)
    assert [
        shell('sh "$1" "$2"', script, write(tmp_path / "a.p", t)).returncode for t in (THEOREM, FALSE_GOAL)
    ] == codes


@pytest.mark.parametrize("name", [*BOTH_PROVERS, str(ROOT / "examples/e-small.toml")])
@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("fof(a,axiom,p). fof(b,axiom,~p). fof(c,conjecture,q).", Status.PROVED),
        ("fof(a,axiom,p(a)). fof(c,conjecture,p(b)).", Status.SATISFIABLE),
        ("tff(t,type,p:$i>$o). tff(a,axiom,p(1,$nothing)).", Status.ERROR),
    ],
)
def test_a_script_reports_what_the_prover_does(tmp_path, name, text, status):
    prover = load_prover(name)
    strategy = prover.space(Needs()).strategy({})
    script = write(tmp_path / "it's.sh", shell_script([prover], Needs(), Schedule(9, (Slice(strategy, 9),))))
    problem = write(tmp_path / "$(odd) name/a.p", text)
    done = subprocess.run(["sh", script, "--prover-status", problem], capture_output=True, text=True)
    assert prover.outcome(Finished(done.returncode, 0.1, done.stdout)).status is status
    assert ("SZS output start" in done.stdout) == (status in ANSWERS)


def test_a_script_that_parses_for_each_slice_keeps_them_all(tmp_path):
    prover = load_prover(str(fake_prover(tmp_path, list("abcde"))))
    schedule = Schedule(0.51, tuple(Slice(mode(name), 0.1) for name in "abcde"))
    script = shell_script([prover], Needs(), schedule, slicing=Slicing(parsing={"fake": 0.01}))
    assert set(re.findall(r"slice 1 (\S+) .*--mode=(\w)", script)) == {("0.102", name) for name in "abcde"}
