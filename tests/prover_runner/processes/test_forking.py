"""Runs that are forked from a Vampire that has parsed the problem."""

import shutil
from random import Random
from statistics import median

import numpy as np
import pytest
from support import needs_vampire, processes_with, write

from slicewise.optimizer.values import Status, Trial
from slicewise.prover_runner.execution.executors import TrialRunner
from slicewise.prover_runner.execution.runner import Call, Parsing, Runner
from slicewise.prover_runner.execution.slices import SliceList
from slicewise.prover_runner.problems.examples.puzzles import biconditional_chain
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover

pytestmark = needs_vampire
EASY = "fof(a, axiom, p). fof(g, conjecture, p | q)."
HARD = "\n".join(biconditional_chain(Random(0), 20).statements)
LARGE = "".join(f"fof(a{n}, axiom, ![X]: (p{n}(X) => p{n + 1}(f(X)))).\n" for n in range(20_000))


@pytest.fixture
def runner():
    with Runner(load_prover("vampire"), 2000) as runner:
        yield runner


def plain(runner):
    return runner.prover.space(Needs()).strategy({"av": "off"})


def forked(runner, problem, limit=1.0, **more):
    return runner.finish(runner.prover.command(plain(runner), **more), problem, limit, parsing=Parsing(5))


def test_forks_give_the_results_of_plain_runs(runner, examples):
    strategies = runner.prover.space(Needs()).sample(4, np.random.default_rng(0))
    compared = set()
    for path in sorted(examples.rglob("*.p"))[::12]:
        problem = ProblemReader().read(path)
        commands = [[*runner.prover.command(strategy), "--activation_limit", "60"] for strategy in strategies]
        forks = [runner.finish(command, problem, 2, parsing=Parsing(5)) for command in commands]
        assert [finished.parsing > 0 for finished in forks] == [True] + [False] * (len(forks) - 1)
        statuses = [runner.prover.outcome(finished).status for finished in forks]
        assert statuses == [runner.run(command, problem, 2).status for command in commands]
        compared.update(statuses)
    assert {Status.PROVED, Status.GAVE_UP} <= compared


def test_a_fork_keeps_its_limit_and_nothing_outlives_the_runner(tmp_path):
    problem = ProblemReader().read(write(tmp_path / "a b.p", HARD))
    with Runner(load_prover("vampire"), 2000) as runner:
        runs = [forked(runner, problem, 0.03) for _ in range(5)]
        assert len(processes_with(str(problem.path))) == 1
    assert {finished.limit for finished in runs} == {"cpu"}
    assert median(finished.seconds for finished in runs) == pytest.approx(0.03, abs=0.01)
    assert not processes_with(str(problem.path))


def test_a_fork_prints_its_proof(runner, tmp_path):
    assert "SZS output end" in forked(runner, ProblemReader().read(write(tmp_path / "a.p", EASY)), proof=True).output


def test_a_changed_file_is_parsed_again(runner, tmp_path):
    for text, status in ((EASY, Status.PROVED), ("fof(g, conjecture, p).", Status.SATISFIABLE)):
        problem = ProblemReader().read(write(tmp_path / "a.p", text))
        assert runner.prover.outcome(forked(runner, problem)).status is status


def test_a_problem_that_cannot_be_parsed_or_only_slowly_is_refused(runner, tmp_path):
    ill_typed = "tff(t, type, c: $int). tff(g, conjecture, c = d)."
    for name, text, cause in (("a.p", ill_typed, "equality"), ("b.p", LARGE, "parsing it takes more than 0.03 s")):
        problem = ProblemReader().read(write(tmp_path / name, text))
        assert cause in TrialRunner(runner, plain(runner), 0.03).run(Trial(0, plain(runner), 1), problem).refusal


def test_an_error_late_in_a_large_problem_is_not_taken_for_a_timeout(runner, tmp_path):
    problem = ProblemReader().read(write(tmp_path / "a.p", LARGE + "tff(t, type, c: $int). tff(g, conjecture, c = d)."))
    slices = [(Call.of(runner.prover, plain(runner)), 0.01)] * 200
    finished = SliceList(slices, 2, by_cpu=True).run({"vampire": runner}, problem).finished
    assert runner.prover.outcome(finished).status is Status.ERROR


def test_a_wrapper_script_gets_plain_runs(tmp_path):
    wrapper = write(tmp_path / "vampire", f'#!/bin/sh\n{shutil.which("vampire")} "$@"\nexit $?\n')
    wrapper.chmod(0o755)
    easy, hard = (ProblemReader().read(write(tmp_path / f"{n}.p", text)) for n, text in enumerate((EASY, HARD)))
    with Runner(load_prover("vampire", str(wrapper)), 2000) as runner:
        assert [runner.prover.outcome(forked(runner, easy)).status for _ in range(2)] == [Status.PROVED] * 2
        assert forked(runner, hard, 0.05).limit == "cpu"
