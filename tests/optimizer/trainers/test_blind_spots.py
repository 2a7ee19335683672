"""What a few short runs would hide from the trainer, on simulated provers."""

import numpy as np
import pytest

from slicewise.optimizer.runs.table import Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.static import learn_slices
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Outcome, Status

TRAIN_TIME = 150


def train(task, problems, seconds_of):
    """The schedule, and the limits of all runs."""

    def outcome(trial):
        time = seconds_of(trial)
        return Outcome(Status.PROVED, time) if time <= trial.limit else Outcome(Status.TIMEOUT, trial.limit)

    table = RunTable(np.zeros((problems, 1)))
    trainer, limits = Method.parse("smbo").start(task, table), []
    while table.seconds < task.train_time and (trials := trainer.ask(table.seconds).trials):
        trainer.tell(Runs.of([(trial, outcome(trial)) for trial in trials]))
        limits += [trial.limit for trial in trials]
    return learn_slices(table, task.frame, 0), limits


def train_alike_strategies(seconds):
    """Each strategy takes `seconds` on each problem, but solves one of the last 150 at once."""

    def seconds_of(trial):
        is_lucky = trial.problem == len(seconds) - 1 - sum(map(ord, trial.strategy.name)) % 150
        return 0.02 if is_lucky else seconds[trial.problem]

    space = Space([Option(f"o{n}", ("a", "b", "c")) for n in range(8)], str)
    task = Task(Frame(1, 0.01), space, [space.strategy({})], [], TRAIN_TIME, 0, parses_each_run=True)
    return train(task, len(seconds), seconds_of)


def test_a_long_slice_is_found_where_only_time_helps():
    slices, _ = train_alike_strategies([0.02] * 200 + [0.6] * 50 + [9] * 150)
    assert max(part.seconds for part in slices) >= 0.6


def test_long_runs_stop_where_they_solve_nothing():
    slices, limits = train_alike_strategies([0.02] * 200 + [9] * 200)
    assert sum(limit for limit in limits if limit > 0.4) < TRAIN_TIME / 6
    assert len(slices) > 5


@pytest.mark.parametrize("seed", [3, 13, 15])
def test_a_specialist_whose_first_runs_fail_is_tried_again(seed):
    space = Space([Option("mode", tuple("0123"))], str)
    task = Task(Frame(0.2, 0.01), space, [space.strategy({})], [], 3, seed)
    slices, _ = train(task, 34, lambda t: 0.003 if int(t.strategy.options["mode"]) == t.problem % 3 else 9)
    assert {part.strategy.options["mode"] for part in slices} == set("012")
