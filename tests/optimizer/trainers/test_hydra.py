import numpy as np
import pytest
from support import strategy

from slicewise.optimizer.runs.table import Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.strategies.pool import Pool
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Outcome, Status

POOL = Pool([strategy(f"s{index}", kind=str(index % 6), noise=str(index // 6)) for index in range(36)])


def train(method, solves, train_time, seed=0):
    """Returns the trainer and its trials. A solve takes 0.2 s, and so does a timeout, whatever its limit."""
    task = Task(Frame(1, 0.1), POOL, [], [], train_time, seed)
    trainer = Method.parse(method).start(task, RunTable(np.zeros((30, 1))))
    made = []
    while trials := trainer.ask(0.2 * len(made)).trials:
        statuses = [Status.PROVED if trial.limit > 0.2 and solves(trial) else Status.TIMEOUT for trial in trials]
        trainer.tell(Runs.of([(trial, Outcome(status, 0.2)) for trial, status in zip(trials, statuses, strict=True)]))
        made += trials
    return trainer, made


def solved_by_its_specialists(trial):
    """Strategies of kinds 0 and 1 solve separate shares of 60% and 30%. The other kinds solve nothing."""
    return trial.strategy.options["kind"] == "000000111-"[trial.problem % 10]


@pytest.mark.parametrize("challengers", ["smac", "random"])
def test_each_round_adds_the_specialist_that_the_portfolio_lacks(challengers):
    """Rounds that ignored the portfolio would repeat kind 0, and two random winners would be right 1 time in 18."""
    method = f"hydra-smac,challengers={challengers},rounds=2,cutoff=0.5,search=0.85"
    trainer, made = train(method, solved_by_its_specialists, 100)
    assert sorted(winner.options["kind"] for winner in trainer.portfolio[:2]) == ["0", "1"]
    assert 0.2 * len(made) > 99


def test_runs_are_capped_at_the_time_of_the_portfolio():
    _, trials = train("hydra-smac,challengers=random,rounds=2,cutoff=0.5", lambda _: True, 40)
    limits = [trial.limit for trial in trials]
    assert limits == sorted(limits, reverse=True) and set(limits) == {0.5, 0.2}


def test_a_campaign_resumed_halfway_makes_half_the_rounds():
    task = Task(Frame(1, 0.1), POOL, [], [], 100, 0)
    trainer = Method.parse("hydra-smac,challengers=random,rounds=8,cutoff=0.5").start(task, RunTable(np.zeros((30, 1))))
    spent = 50
    while spent < 100 and (trials := trainer.ask(spent).trials):
        trainer.tell(Runs.of([(trial, Outcome(Status.TIMEOUT, 0.1)) for trial in trials]))
        spent += 0.1 * len(trials)
    assert len(trainer.portfolio) in (4, 5)  # a fifth may use up the last seconds
