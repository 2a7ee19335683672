"""What holds for every trainer, and what makes each baseline itself."""

from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pytest
from support import specialist_run_set, strategy

from slicewise.app.comparison.trainers.cells import Case
from slicewise.app.comparison.trainers.replayed import ReplayedContest
from slicewise.app.store.settings import Settings
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import STATUSES, Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.strategies.pool import Pool
from slicewise.optimizer.strategies.space import Option, Space, conditions
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.baselines.configurators import random_race, smac_search
from slicewise.optimizer.trainers.baselines.spider import luby
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Outcome, Status
from slicewise.prover_runner.execution.replay import Replay

BASELINES = ["random", "spider", "hydra-smac", "hydra-smac,challengers=random"]


METHODS = ["smbo", "smbo,sampling=undirected", "smbo,model=survival", "smbo,model=gp", *BASELINES]


def replayed(monkeypatch, run_set, method, train_time):
    """The score, and each run that was asked of the replay, in order."""
    asked, run = [], Replay.run
    with monkeypatch.context() as patch:
        patch.setattr(Replay, "run", lambda self, *trial: asked.append(trial) or run(self, *trial))
        return ReplayedContest(run_set, Settings(1), 0.5).score(Case(method, train_time, 3)), asked


@pytest.mark.parametrize("method", METHODS)
def test_held_out_and_unrequested_cells_change_no_proposal(monkeypatch, method):
    run_set = specialist_run_set()
    score, asked = replayed(monkeypatch, run_set, method, 12)
    runs, held_out = run_set.runs, run_set.split(0.5, 3)[1]
    assert score.runs == len(asked) > 100 and 11 < score.prover_seconds <= 12
    assert not {problem for problem, _, _ in asked} & set(held_out)

    longest = np.zeros((24, 240))
    for problem, chosen, limit in asked:
        row = runs.strategies.index(chosen)
        longest[row, problem] = max(longest[row, problem], limit)
    hidden = runs.seconds > longest.ravel()  # never asked for, or still running at its longest limit
    features = run_set.features.copy()
    features[held_out] = 7
    seconds = np.where(hidden, longest.ravel() + 0.001, runs.seconds)
    changed = replace(runs, seconds=seconds, status=np.where(hidden, STATUSES.index(Status.PROVED), runs.status))
    other, again = replayed(monkeypatch, replace(run_set, features=features, runs=changed), method, 12)
    assert again == asked
    assert other.solved == other.problems > score.solved


@pytest.mark.parametrize("method", [method for method in METHODS if method != "hydra-smac"])
def test_each_finds_the_specialists(monkeypatch, method):
    score, _ = replayed(monkeypatch, specialist_run_set(), method, 60)
    # A fifth cannot be solved, and each of three specialists solves 27%. The Gaussian process sometimes misses one.
    assert score.coverage > (0.45 if "gp" in method else 0.65)


@pytest.mark.parametrize("method", ["smbo", *BASELINES])
def test_training_ends_when_nothing_is_left_to_run(monkeypatch, method):
    score, asked = replayed(monkeypatch, specialist_run_set(problems=12, strategies=3), method, 10_000)
    assert score.prover_seconds < 60 and len(set(asked)) == len(asked)


def test_hydra_caps_runs_at_the_time_of_its_portfolio():
    table, pool = RunTable(np.zeros((40, 1))), Pool([strategy(f"s{index}", a=str(index)) for index in range(30)])
    method = Method.parse("hydra-smac,challengers=random,rounds=2,cutoff=0.5")
    trainer, spent, limits = method.start(Task(Frame(1, 0.1), pool, [], [], 40, 0), table), 0.0, []
    while trials := trainer.ask(spent).trials:
        made = [
            (trial, Outcome(Status.PROVED, 0.2) if trial.limit > 0.2 else Outcome(Status.TIMEOUT, 0.2))
            for trial in trials
        ]
        trainer.tell(Runs.of(made))
        spent, limits = spent + 0.2 * len(trials), limits + [trial.limit for trial in trials]
    assert limits == sorted(limits, reverse=True) and set(limits) == {0.5, 0.2}


@pytest.mark.parametrize("name", ["smac", "random"])
def test_configurators_find_a_good_strategy_of_a_conditional_space(name):
    options = [Option("a", ("0", "1", "2")), Option("b", ("0", "1"), conditions("a=1")), Option("c", tuple("0123"))]
    options += [Option(f"idle{index}", ("0", "1"), default_share=0.5) for index in range(6)]  # or SMAC runs out
    space, rng = Space(options, lambda chosen: str(sorted(chosen.items()))), np.random.default_rng(0)
    starter = space.strategy({"a": "2"})
    search = {
        "smac": lambda: smac_search(space, [starter], range(5), rng),
        "random": lambda: random_race(cycle([starter, *space.sample(200, rng)]), range(5), rng),
    }[name]()
    step = next(search)
    assert step.strategy == starter
    for _ in range(200):
        step = search.send([problem + 2.0 - (step.strategy.options["a"] == "1") for problem in step.problems])
    search.close()
    assert step.incumbent.options["a"] == "1"


def test_luby():
    assert list(islice(luby(), 15)) == [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("best", "unknown method 'best'"),
        ("random,rounds=3", "random takes only model, strategies, limit"),
        ("random,limit=2", "limit: .* less than or equal to 1"),
        ("spider,limit=nan", "limit"),
        ("smbo,model", "model: .*'forest'"),
    ],
)
def test_a_bad_method_is_explained(text, cause):
    with pytest.raises(InputError, match=cause):
        Method.parse(text)


def test_smbo_raises_its_limit_for_a_prover_that_is_slow_to_start():
    run_set = specialist_run_set()
    slow = replace(run_set.runs, seconds=np.minimum(run_set.runs.seconds + 2, run_set.runs.limit))
    score = ReplayedContest(replace(run_set, runs=slow), Settings(10), 0.5).score(Case("smbo", 1500, 3))
    assert score.coverage > 0.65  # the train time alone suggests a limit of 0.12 s
