"""The low-rank model, on runs that are drawn from known chances."""

from itertools import islice

import numpy as np
import pytest
from scipy.stats import truncnorm
from support import strategy

from slicewise.optimizer.model.lowrank.chain import Cells, Chain
from slicewise.optimizer.model.lowrank.gibbs import _above_zero, _solve_with_noise
from slicewise.optimizer.runs.table import Runs, RunTable
from slicewise.optimizer.values import Outcome, Status, Trial

PROBLEMS = np.arange(60)


@pytest.mark.parametrize("mean", [-3.0, -0.2, 0.0, 1.5])
def test_scores_follow_the_truncated_normal(mean):
    rng, exact = np.random.default_rng(0), truncnorm(-mean, np.inf, mean)
    drawn = [_above_zero(mean, rng) for _ in range(4000)]
    assert (np.mean(drawn), np.std(drawn)) == pytest.approx((exact.mean(), exact.std()), rel=0.05)


def test_effects_follow_their_normal_posterior():
    rng = np.random.default_rng(0)
    precision, gradient = np.array([[4.0, 1, 2], [1, 3, -1], [2, -1, 5]]), np.array([1.0, -2, 3])
    drawn = np.tile(gradient, (5000, 1))
    for vector in drawn:
        _solve_with_noise(np.tril(precision), vector, rng)
    assert drawn.mean(axis=0) == pytest.approx(np.linalg.solve(precision, gradient), abs=0.03)
    assert np.cov(drawn.T) == pytest.approx(np.linalg.inv(precision), abs=0.03)


def specialist(name, kind, rng):
    return strategy(name, kind=str(kind), **{f"noise{n}": str(rng.integers(2)) for n in range(6)})


def sparse_table(limits):
    """Each strategy has five runs. On problems of its own kind it takes 50 ms on average, and it solves no others."""
    rng, results = np.random.default_rng(0), []
    for number in range(600):
        chosen = specialist(f"s{number}", number % 3, rng)
        for problem in rng.choice(PROBLEMS, 5, replace=False).tolist():
            needed, limit = rng.exponential(0.05) if problem % 3 == number % 3 else np.inf, rng.choice(limits)
            outcome = Outcome(Status.PROVED, needed) if needed < limit else Outcome(Status.TIMEOUT, limit)
            results.append((Trial(problem, chosen, limit), outcome))
    table = RunTable(np.zeros((len(PROBLEMS), 1)))
    table.add(Runs.of(results))
    return table


def chances(table, kind, seconds):
    rng, chain = np.random.default_rng(1), Chain({}, len(PROBLEMS), 0.08, 8)
    untried, draws = (
        specialist("new", kind, rng),
        islice(chain.sample(table.strategies, Cells.of(table), rng), 80, 160, 6),
    )
    return np.mean([d.chances(chain.vector_of(untried, d)[None], PROBLEMS, seconds)[0] for d in draws], axis=0)


@pytest.mark.parametrize("limits", [[0.08], [0.03, 0.05, 0.07, 0.11]], ids=["even limits", "limits within bins"])
def test_it_predicts_what_an_untried_strategy_solves_and_when(limits):
    table = sparse_table(limits)
    for kind, seconds in ((0, 0.02), (1, 0.06)):
        predicted, own = chances(table, kind, seconds), kind == PROBLEMS % 3
        assert predicted[own].mean() == pytest.approx(1 - np.exp(-seconds / 0.05), abs=0.12)
        assert predicted[~own].mean() < 0.05


def test_the_options_of_banned_strategies_count_as_bad():
    table = sparse_table([0.08])
    table.banned = {found: "unsound" for found in table.strategies if found.options["kind"] == "0"}
    assert chances(table, 0, 0.06).max() < 0.15
