"""What holds for every trainer, and what makes each baseline itself."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from support import specialist_run_set

from slicewise.app.comparison.trainers.cells import Case
from slicewise.app.comparison.trainers.replayed import ReplayedContest
from slicewise.app.store.settings import Settings
from slicewise.optimizer.runs.table import STATUSES
from slicewise.optimizer.trainers.baselines.spider import luby
from slicewise.optimizer.values import Status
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


def test_luby():
    assert list(islice(luby(), 15)) == [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]


def test_smbo_raises_its_limit_for_a_prover_that_is_slow_to_start():
    run_set = specialist_run_set()
    slow = replace(run_set.runs, seconds=np.minimum(run_set.runs.seconds + 2, run_set.runs.limit))
    score = ReplayedContest(replace(run_set, runs=slow), Settings(10), 0.5).score(Case("smbo", 1500, 3))
    assert score.coverage > 0.65  # the train time alone suggests a limit of 0.12 s


def test_a_very_short_training_does_not_stake_all_on_one_problem(monkeypatch):
    _, asked = replayed(monkeypatch, specialist_run_set(), "smbo", 0.5)
    assert len({problem for problem, _, _ in asked}) >= 6
