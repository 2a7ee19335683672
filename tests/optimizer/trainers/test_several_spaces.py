"""Training on the spaces of several simulated provers."""

import numpy as np
import pytest

from slicewise.optimizer.runs.conflicts import review_answers
from slicewise.optimizer.runs.table import Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.static import learn_slices
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.strategies.spaces import Spaces
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Outcome, Status, Strategy, Trial

PROBLEMS, TRAIN_TIME = 150, 60
START_UP = {"quick": 0.002, "slow": 0.04, "useless": 0.01}


def outcome(trial):
    """`quick` solves the even problems, and `slow` the odd ones. `useless` solves only a few that both others do."""
    prover, problem = trial.strategy.prover, trial.problem
    able = problem % 10 == 0 or {"quick": 0, "slow": 1}.get(prover) == problem % 2
    seconds = START_UP[prover] + 0.002 * (1 + problem % 7) * (3 - 2 * (trial.strategy.options["o0"] == "b"))
    return Outcome(Status.PROVED, seconds) if able and seconds <= trial.limit else Outcome(Status.TIMEOUT, trial.limit)


def train(method, options, train_time=TRAIN_TIME):
    spaces = [Space([Option(f"o{n}", ("a", "b", "c")) for n in range(options)], str, prover=p) for p in START_UP]
    table = RunTable(np.zeros((PROBLEMS, 1)))
    task = Task(
        Frame(1, 0.01), Spaces(spaces), [space.strategy({}) for space in spaces], [], train_time, 0, None, START_UP
    )
    trainer = Method.parse(method).start(task, table)
    while table.seconds < train_time and (trials := trainer.ask(table.seconds).trials):
        trainer.tell(Runs.of([(trial, outcome(trial)) for trial in trials]))
    return table


@pytest.mark.parametrize("options", [3, 12])
def test_time_goes_to_the_provers_that_gain(options):
    table = train("smbo", options)
    assert table.prover_seconds["useless"] <= TRAIN_TIME / 10 < table.seconds / 3
    slices = learn_slices(table, Frame(1, 0.01), 0)
    assert all(
        any(outcome(Trial(p, s.strategy, s.seconds)).status is Status.PROVED for s in slices) for p in range(PROBLEMS)
    )


@pytest.mark.parametrize("method", ["random", "spider", "hydra-smac"])
def test_a_baseline_tries_every_prover(method):
    assert train(method, 3, 5).prover_seconds.keys() == START_UP.keys()


def test_many_strategies_of_one_prover_do_not_outvote_another_prover():
    def banned(provers):
        table = RunTable(np.zeros((3, 1)))
        votes = [(Strategy(str(n), {}, prover=prover), Status.PROVED) for n, prover in enumerate(provers)]
        votes.append((Strategy("lone", {}, prover="c"), Status.SATISFIABLE))
        table.add(
            Runs.of([(Trial(p, strategy, 1), Outcome(status, 0.1)) for p in range(3) for strategy, status in votes])
        )
        review_answers(table)
        return [strategy.name for strategy in table.banned], table.scored.any()

    assert banned("aaaa") == ([], False)
    assert banned("aaab") == banned("aaac") == (["lone"], True)
