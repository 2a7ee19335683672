"""Schedules for several cores, for one problem, and under shuffling."""

import subprocess

import pytest
from support import (
    BOTH_PROVERS,
    document,
    fake_problems,
    fake_prover,
    needs_vampire,
    processes_with,
    saved,
    slicewise,
    specialist_run_set,
    strategy,
    write,
)

from optimizer.values import Schedule, Slice, Status
from prover_runner.problems import ProblemReader
from prover_runner.provers import load_prover
from prover_runner.provers.base import Needs
from prover_runner.run_sets import read_run_set
from prover_runner.runner import Runner
from prover_runner.script import shell_script


def test_a_script_runs_its_cores_at_once_and_leaves_nothing_running(tmp_path):
    prover = load_prover(str(fake_prover(tmp_path, list("abc"))))
    slices = [Slice(strategy(mode, mode=mode), seconds) for mode, seconds in (("a", 3600), ("b", 0.1), ("c", 3600))]
    script = write(tmp_path / "s.sh", shell_script(prover, Needs(), Schedule(3600, tuple(slices), cores=2)))
    problem = fake_problems(tmp_path / "problems", ["c"]) / "p000.p"
    done = subprocess.run(["sh", script, problem], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "% SZS status Theorem\n", "")
    assert sorted(line[0] for line in (tmp_path / "calls").read_text().splitlines()) == ["a", "b", "c"]
    assert not processes_with(str(problem))


def test_each_kind_of_problem_gets_its_own_schedule(tmp_path):
    """The budget holds one slice, and the size of a problem tells which."""
    for index in range(90):
        axioms = "".join(f"fof(a{n}, axiom, q{n}).\n" for n in range(index % 3 * 5))
        write(tmp_path / f"set/p{index}.p", f"% {'abc'[index % 3]}\n{axioms}fof(c, conjecture, p{index}).\n")
    prover = fake_prover(tmp_path, list("abc"))
    write(prover, "grid = 0.2\n" + prover.read_text())
    arguments = ["--budget", 0.2, "--train-time", 7, "--holdout", 0.1, "--method", "random,strategies=3,limit=0.15"]
    contenders = document("optimize", tmp_path / "set", "--prover", prover, *arguments, "--name", "n")["evaluation"][
        "contenders"
    ]
    assert contenders["auto"]["solved"] == 9 > contenders["schedule"]["solved"]
    slicewise("schedule", "n", "--format", "sh", "--branch", "-o", tmp_path / "rule.sh")
    for index, mode in enumerate("abc"):
        problem = tmp_path / f"set/p{index}.p"
        (part,) = document("schedule", "n", "--problem", problem)["schedule"]["slices"]
        assert part["strategy"] == f"mode={mode}"
        assert subprocess.run(["sh", tmp_path / "rule.sh", problem], capture_output=True).returncode == 0
    assert {document("prove", "n", tmp_path / f"set/p{index}.p")["per_problem"] for index in (0, 1)} >= {True}
    both = document("schedule", "n", "--cores", 2)["schedule"]["slices"]
    assert [(part["core"], part["start"]) for part in both] == [(0, 0), (1, 0)]
    assert document("prove", "n", problem, "--cores", 3, "--static")["szs"] == "Theorem"


def test_objectives_and_other_schedulers_on_an_import(tmp_path):
    slicewise("import", saved(specialist_run_set(), tmp_path / "set"), "--name", "n", "--budget", 1)
    anytime = document("schedule", "n", "--objective", "anytime")["schedule"]
    assert anytime["budget"] == 16 and anytime["slices"][0]["seconds"] < 0.1
    exact = document("schedule", "n", "--method", "aspeed")
    assert exact["method_settings"]["optimality_gap"] == 0 and exact["method_settings"]["solved"] == 192
    assert sum(part["seconds"] for part in exact["schedule"]["slices"]) == pytest.approx(1)
    assert "--problem" in slicewise("schedule", "n", "--method", "sunny", code=2).stderr
    assert document("schedule", "n", "--method", "sunny", "--problem", "p1")["schedule"]["per_problem"]
    other = write(tmp_path / "a.p", "fof(a, conjecture, p).")
    assert "not those that Slicewise computes" in slicewise("schedule", "n", "--problem", other).stdout


TYPED = """tff(t, type, thing: $tType). tff(f, type, 'f f': thing > thing). tff(p, type, p: thing > $o).
tff(step, axiom, ![X: thing]: (p(X) => p('f f'(X))), file('x.p', step)). tff(bad, axiom, $false)."""


@pytest.mark.parametrize("name", BOTH_PROVERS)
@pytest.mark.parametrize(("goal", "status"), [("p('f f'(c))", Status.PROVED), ("~p(c)", Status.SATISFIABLE)])
def test_shuffling_keeps_the_answer(tmp_path, name, goal, status):
    write(tmp_path / "lib.ax", TYPED)
    text = (
        f"include('lib.ax', [t, f, p, step]). tff(c, type, c: thing). tff(a, axiom, p(c)). tff(g, conjecture, {goal})."
    )
    problem, prover = ProblemReader().read(write(tmp_path / "a.p", text)), load_prover(name)
    with Runner(prover, 1000) as runner:
        command = prover.baselines(Needs(), 10)["default"]
        assert [runner.run(command, problem.shuffled(seed), 10).status for seed in (1, 2)] == [status] * 2


def test_a_permuted_copy_differs_by_seed_and_has_the_same_features(examples, tmp_path):
    reader = ProblemReader()
    problem = reader.read(examples / "SET001+1.p")
    copies = [reader.read(reader.permuted(problem.shuffled(seed), tmp_path).path) for seed in (1, 2, 1)]
    assert problem.digest != copies[0].digest == copies[2].digest != copies[1].digest
    assert all(
        copy.features | {"included_formulas": 0} == problem.features | {"included_formulas": 0} for copy in copies
    )


def test_seeds_in_a_run_set_are_samples(tmp_path):
    write(tmp_path / "problems.csv", "problem,size\np,1\nq,2\n")
    write(tmp_path / "strategies.csv", "strategy\ns\n")
    write(tmp_path / "runs.csv", "problem,strategy,status,seconds,limit,seed\np,s,proved,1,9,1\np,s,timeout,9,9,7\n")
    run_set = read_run_set(tmp_path)
    assert (run_set.problems, run_set.families) == (["p", "q", "p #7"], ["p", "q", "p"])
    assert run_set.runs.problem.tolist() == [0, 2] and run_set.features.ravel().tolist() == [1, 2, 1]


@needs_vampire
def test_vampire_trains_on_shufflings_and_runs_on_two_cores(examples):
    problems = sorted(examples.glob("SET*.p"))[:12]
    arguments = ["--budget", 0.3, "--train-time", 2, "--eval-time", 0, "--shuffle", 2, "--name", "n"]
    trained = document("optimize", *problems, "--prover", "vampire", *arguments)
    assert trained["training_problems"] == 3 * (12 - len(trained["held_out"]))
    assert "--cores 2" in document("schedule", "n", "--cores", 2, "--format", "vampire")["text"]
    result = document("validate", "n", "--cores", 2, "--shuffle", 2)["contenders"]["schedule"]
    spread = result["shuffled"]
    assert (
        not result["errors"] and len(spread["solved"]) == 2 and spread["always"] <= spread["mean"] <= spread["ever"] > 0
    )
