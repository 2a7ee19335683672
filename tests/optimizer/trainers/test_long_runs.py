"""Training on a simulated solver whose strategies all fail on the same problems."""

import numpy as np

from slicewise.optimizer.runs.table import Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.static import learn_slices
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Outcome, Status

TRAIN_TIME = 150


def train(seconds):
    """Each strategy takes `seconds` on each problem, and a few also solve one of the last problems at once."""

    def outcome(trial):
        lucky = trial.problem == len(seconds) - 1 - sum(map(ord, trial.strategy.name)) % 150
        time = 0.02 if lucky else seconds[trial.problem]
        return Outcome(Status.PROVED, time) if time <= trial.limit else Outcome(Status.TIMEOUT, trial.limit)

    space = Space([Option(f"o{n}", ("a", "b", "c")) for n in range(8)], str)
    table = RunTable(np.zeros((len(seconds), 1)))
    task = Task(Frame(1, 0.01), space, [space.strategy({})], [], TRAIN_TIME, 0, parses_each_run=True)
    trainer, limits = Method.parse("smbo").start(task, table), []
    while table.seconds < TRAIN_TIME and (trials := trainer.ask(table.seconds).trials):
        trainer.tell(Runs.of([(trial, outcome(trial)) for trial in trials]))
        limits += [trial.limit for trial in trials]
    return learn_slices(table, Frame(1, 0.01), 0), limits


def test_a_long_slice_is_found_where_only_time_helps():
    slices, _ = train([0.02] * 200 + [0.6] * 50 + [9] * 150)
    assert max(part.seconds for part in slices) >= 0.6


def test_long_runs_stop_where_they_solve_nothing():
    slices, limits = train([0.02] * 200 + [9] * 200)
    assert sum(limit for limit in limits if limit > 0.4) < TRAIN_TIME / 6
    assert len(slices) > 5
