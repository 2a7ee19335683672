"""Running a schedule's slices on one problem."""

import uuid

import pytest
from support import fake_prover, mode, processes_with, write

from slicewise.optimizer.values import Status
from slicewise.prover_runner.execution.runner import Call, Runners
from slicewise.prover_runner.execution.slices import SliceList
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.provers.registry import load_prover


@pytest.fixture
def run(tmp_path):
    """Runs slices on a problem that only the mode `good` proves. Returns the status, the place and the seconds."""
    prover = load_prover(str(fake_prover(tmp_path, ["good", "bad"])))
    problem = ProblemReader().read(write(tmp_path / f"{uuid.uuid4().hex}.p", "% good\nfof(a, conjecture, p)."))

    def run(slices, budget, **more):
        commands = [prover.command(mode(name)) if name != "quits" else ["true"] for name, _ in slices]
        timed = [(Call("fake", command, [str(place)]), slices[place][1]) for place, command in enumerate(commands)]
        with Runners([prover], 1000) as runners:
            finished, call, _ = SliceList(timed, budget, **more).run(runners, problem)
        assert not processes_with(problem.path.name)
        return prover.outcome(finished).status, int(call.proving[0]), finished.seconds

    return run


def test_the_first_answer_ends_the_schedule(run):
    status, place, seconds = run([("bad", 0.03), ("good", 0.2), ("bad", 0.2)], 0.43, by_cpu=True)
    assert (status, place) == (Status.PROVED, 1) and 0.03 < seconds < 0.2


def test_no_slice_starts_after_the_budget(run):
    assert run([("bad", 0.2), ("good", 0.1)], 0.1, by_cpu=True)[0] is Status.TIMEOUT


def test_time_that_a_slice_leaves_goes_to_the_later_ones(run):
    status, _, seconds = run([("quits", 0.2), ("bad", 0.02)], 0.22, by_cpu=True)
    assert status is Status.TIMEOUT and seconds > 0.2


def test_an_answer_on_one_core_ends_the_others(run):
    assert run([("bad", 60), ("good", 60)], 60, cores=2)[:2] == (Status.PROVED, 1)
