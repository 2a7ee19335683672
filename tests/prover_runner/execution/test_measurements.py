"""Runs are measured on the right content, and for the time that they really had."""

import threading

import pytest
from support import MODE_A, fake_prover, write

from slicewise.optimizer.values import Status, Trial
from slicewise.prover_runner.execution import calibration
from slicewise.prover_runner.execution.executors import TrialRunner
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.processes import jobs
from slicewise.prover_runner.provers.registry import load_prover


def test_a_file_that_is_missing_for_a_moment_is_waited_for(tmp_path, trial_on):
    (tmp_path / "a.p").rename(tmp_path / "away")
    threading.Timer(0.3, (tmp_path / "away").rename, [tmp_path / "a.p"]).start()
    result = trial_on()
    assert (result.outcome.status, result.refusal) == (Status.PROVED, None)


def test_a_run_during_which_its_problem_was_swapped_and_restored_is_made_again(tmp_path):
    problem = ProblemReader().read(write(tmp_path / "a.p", "fof(a, axiom, p)."))
    swap = "touch once; cp a.p kept; echo other >a.p; sleep 0.02; mv kept a.p; echo '# SZS status Theorem'"
    with Runner(load_prover("e"), 1000) as runner:
        command = ["sh", "-c", f"if [ -e once ]; then echo '# SZS status GaveUp'; else {swap}; fi"]
        assert runner.run(command, problem, 5).status is Status.GAVE_UP


@pytest.mark.parametrize(("sleeps", "status"), [(1, Status.PROVED), (9, Status.TIMEOUT)])
def test_a_starved_run_is_made_again_and_counts_only_the_time_that_it_had(tmp_path, monkeypatch, sleeps, status):
    monkeypatch.setattr(jobs, "_WALL_GRACE_SECONDS", 0)
    prover = load_prover(str(fake_prover(tmp_path, ["a"])))
    write(tmp_path / "prover.sh", f"echo >>n; [ $(wc -l <n) -gt {sleeps} ] || sleep 99; echo '% SZS status Theorem'")
    problem = ProblemReader().read(write(tmp_path / "a.p", "fof(a, axiom, p)."))
    with Runner(prover, 1000) as runner:
        result = TrialRunner(runner, MODE_A).run(Trial(0, MODE_A, 0.2), problem)
    assert (result.outcome.status, (tmp_path / "n").read_text()) == (status, "\n\n")
    assert result.trial.limit == (0.2 if status is Status.PROVED else pytest.approx(result.outcome.seconds, abs=1e-4))


def test_noise_is_not_taken_for_slowness():
    assert [calibration.slowness(seconds, 1, True) for seconds in (0.8, 1.4, 3)] == [1, 1, 3]
    assert [calibration.slowness(seconds, 1, False) for seconds in (0.83, 1.4)] == [1, 1.4]
