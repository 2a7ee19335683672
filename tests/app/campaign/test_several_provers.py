"""One campaign and one schedule over z3, cvc5 and E, and the ways to embed it."""

import json
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import document, slicewise, write

import slicewise as library

HEAD = "(set-logic ALL)(declare-sort U 0)(declare-fun f (U) U)(declare-fun p (U) Bool)(declare-const c U)\n"
NAMED = (
    HEAD
    + """(assert (! (p c) :named base)) (assert (! (= (f c) (f c)) :named idle))
(assert (! (forall ((x U)) (=> (p x) (p (f x)))) :named |the step|)) (assert (not (p (f c)))) (check-sat)"""
)
TPTP = (
    "fof(base, axiom, p(c)). fof(idle, axiom, q). fof(step, axiom, ![X]: (p(X) => p(f(X)))). fof(g, conjecture, p({}))."
)
# Each solver lacks a symbol of the other's.
ONLY = {
    "z3": "(set-logic ALL)(assert (= (bv2int #x0{0}) 20))(check-sat)",
    "cvc5": "(set-logic ALL)(assert (= (int.pow2 {0}) 3))(check-sat)",
    "e": TPTP,
}


def problem_for(prover, number, folder):
    if prover == "e":
        return write(folder / f"e{number}.p", TPTP.format("f(" * number + "c" + ")" * number))
    return write(folder / f"{prover}-{number}.smt2", ONLY[prover].format(number))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    home = tmp_path_factory.mktemp("it's several")
    for number in range(1, 7):
        for prover in ONLY:
            problem_for(prover, number, home / "set" / f"family{number}")
    provers = [word for prover in ONLY for word in ("--prover", prover)]
    options = ["--fix", "z3:smt.random_seed=2", "--forbid", "cvc5:enum-inst", "--binary", "e:eprover"]
    times = ["--budget", 2, "--train-time", 4, "--holdout", 0.15]
    return home, document("optimize", home / "set", *provers, *options, *times, "--name", "n", "--db", home / "s.db")


@pytest.fixture(autouse=True)
def _store(trained, monkeypatch, _own_environment):
    monkeypatch.setenv("SLICEWISE_DB", str(trained[0] / "s.db"))


def test_the_schedule_solves_what_no_one_prover_does(trained):
    _, result = trained
    solved = {name: row["solved"] for name, row in result["evaluation"]["contenders"].items()}
    assert solved.items() >= {"schedule": 3, "script": 3, "even split": 3}.items()
    assert [solved[f"{prover}:default"] for prover in ONLY] == [1, 1, 1]
    assert not result["refused"] and result["by_prover"]["e"]["refused"] == 10 and not result["soundness"]["banned"]


def test_a_slice_names_its_prover_and_its_command_runs(trained, tmp_path):
    slices = trained[1]["schedule"]["slices"]
    assert {part["prover"] for part in slices} == ONLY.keys()
    for part in {part["prover"]: part for part in slices[::-1]}.values():
        problem = str(problem_for(part["prover"], 7, tmp_path))
        output = subprocess.run(
            [problem if w == "PROBLEM" else w for w in part["command"]], capture_output=True, timeout=60
        )
        assert b"unsat" in output.stdout or b"Theorem" in output.stdout
    assert all("smt.random_seed=2" in part["command"] for part in slices if part["prover"] == "z3")


def test_prove_names_the_axioms_that_were_used(tmp_path):
    smt, tptp = write(tmp_path / "a.smt2", NAMED), write(tmp_path / "a.p", TPTP.format("f(c)"))
    assert sorted(document("prove", "n", smt)["used"]) == ["base", "the step"]
    assert slicewise("prove", "n", smt).stdout.startswith("% SZS status Unsatisfiable")
    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(lambda path: library.prove("n", path), [smt, tptp] * 2))
    assert [sorted(result.used) for result in results] == [["base", "the step"], ["base", "step"]] * 2
    assert json.loads(json.dumps(results[1])).items() >= {"status": "proved", "szs": "Theorem", "prover": "e"}.items()
    with pytest.raises(library.InputError, match="line 1"):
        library.prove("n", write(tmp_path / "b.smt2", "(assert"))


def test_prove_stands_in_for_a_solver(tmp_path):
    def reply(text, code=0):
        return slicewise("prove", "n", write(tmp_path / "a.smt2", text), "--smt", code=code).stdout

    assert reply(NAMED) == "unsat\n" and reply(HEAD + "(assert (p c))(check-sat)") == "sat\n"
    assert reply(NAMED + "(get-unsat-core)") in ("unsat\n(base |the step|)\n", "unsat\n(|the step| base)\n")
    assert "(define-fun a () Int 7)" in " ".join(
        reply("(declare-const a Int)(assert (= a 7))(check-sat)(get-model)").split()
    )
    assert not reply("(assert true)(assert undeclared)(check-sat)", code=2)


def test_why3_proves_a_program_with_the_schedule(tmp_path):
    program = """module Sum
      use int.Int
      let twice (n: int) : int requires { n >= 0 } ensures { result = 2 * n } =
        let ref sum = 0 in for i = 1 to n do invariant { sum = 2 * (i - 1) } sum <- sum + 2 done; sum
      goal Wrong: forall x: int. x > 0
    end"""
    configuration = write(tmp_path / "own.conf", slicewise("schedule", "n", "--format", "why3").stdout)
    command = ["why3", "-C", configuration, "prove", "-P", "slicewise-n"]
    done = subprocess.run([*command, write(tmp_path / "sum.mlw", program)], capture_output=True, text=True, timeout=60)
    verdicts = [line.split()[3] for line in done.stdout.splitlines() if line.startswith("Prover result is")]
    assert verdicts == ["Valid", "Unknown"], done.stdout + done.stderr


def test_an_export_keeps_the_provers_apart_and_can_be_imported(trained, tmp_path):
    written = document("export", "n", tmp_path / "runs")["runs"]
    assert document("import", tmp_path / "runs", "--db", tmp_path / "other.db")["runs"] == written == trained[1]["runs"]
    assert "--format sh" in slicewise("schedule", "n", "--format", "vampire", code=2).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--fix smt.mbqi=false", "begin it with its prover: z3: or cvc5:"),
        ("--forbid cvc5:smt.mbqi", "not in the search space"),
    ],
)
def test_an_option_must_name_its_prover(trained, options, message):
    arguments = ["--prover", "z3", "--prover", "cvc5", "--budget", 1, "--train-time", 1, *shlex.split(options)]
    assert message in slicewise("optimize", trained[0] / "set", *arguments, code=2).stderr
