import numpy as np
import pytest
from support import specialist_run_set, strategy, table_of

from slicewise.optimizer.model.beliefs import Beliefs, spread_ranks
from slicewise.optimizer.model.forest import log_par10
from slicewise.optimizer.model.registry import fit_model
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.settings import ModelSettings
from slicewise.optimizer.values import Goal

RNG = np.random.default_rng


MODELS = ["forest", "survival", "gp"]


def test_a_cell_keeps_what_says_most():
    rows = [("a", 0, "timeout", 1), ("a", 0, "proved", 1.5, 4), ("a", 0, "timeout", 2)]
    rows += [
        ("a", 1, "timeout", 2),
        ("a", 1, "timeout", 1),
        ("a", 2, "gave_up", 0.1, 3),
        ("a", 3, "satisfiable", 0.5, 1),
    ]
    table = table_of(rows, 5, Goal.PROOF)
    assert table.state[0].tolist() == [Cell.SOLVED, Cell.CENSORED, Cell.FAILED, Cell.FAILED, Cell.UNKNOWN]
    assert table.time[0].tolist() == [1.5, 2, 3, 1, 0]
    assert table.worth_running().tolist() == [True, True, True, False, True]


def test_a_short_timeout_never_outranks_a_solve():
    slow_solve, hopeful, hopeless = log_par10(
        np.array([True, False, False]), np.array([9.9, 0.01, 10]), np.array([0, 1, 0]), 10
    )
    assert slow_solve < hopeful < hopeless == pytest.approx(np.log(100))


@pytest.mark.parametrize("name", MODELS)
def test_timeouts_are_censored_not_failures(name):
    """Every run needs 3 s. Nine in ten were cut off after 1 s, which says nothing against 8 s."""
    rows = [
        (f"s{row}", problem, *(("proved", 3, 8) if (row + problem) % 10 == 0 else ("timeout", 1)))
        for row in range(10)
        for problem in range(100)
    ]
    table = table_of(rows, 100)
    beliefs = Beliefs(fit_model(ModelSettings(name), table, 8, RNG(0)), table.strategies, np.arange(100))
    hazard = beliefs.unseen_hazard(np.array([1.0, 8.0])).transpose(1, 0, 2)[:, beliefs.state == Cell.CENSORED]
    assert hazard[0].max() < 1e-4
    assert 1 - np.exp(-hazard[1]).mean() > 0.4  # as failures they would give 0.1


@pytest.fixture(scope="module", params=MODELS)
def half_seen(request):
    run_set = specialist_run_set()
    runs, table = run_set.runs, RunTable(run_set.features)
    seen = RNG(0).random(len(runs.problem)) < 0.5
    table.add(runs.where(seen))
    return fit_model(ModelSettings(request.param), table, 10, RNG(0)), (runs.seconds < 10).reshape(24, 240)


def test_unseen_cells_are_predicted(half_seen):
    model, truth = half_seen
    beliefs = Beliefs(model, model.strategies, model.problems)
    chance, unseen = 1 - np.exp(-beliefs.unseen_hazard(np.array([10.0]))[:, 0]), beliefs.state == Cell.UNKNOWN
    assert chance[unseen & truth].mean() > 3 * chance[unseen & ~truth].mean()
    assert chance[unseen].mean() == pytest.approx(truth[unseen].mean(), abs=0.04)


@pytest.mark.parametrize("name", MODELS)
def test_unseen_problems_are_predicted_by_their_features(name):
    run_set, unseen = specialist_run_set(), np.arange(180, 240)
    table = RunTable(run_set.features)
    table.add(run_set.runs.where((run_set.runs.problem < 180) & (RNG(0).random(24 * 240) < 0.5)))
    hazards = fit_model(ModelSettings(name), table, 10, RNG(0), unseen).hazards(table.strategies, unseen).sum(axis=2)
    truth = (run_set.runs.seconds < 10).reshape(24, 240)[:, unseen]
    assert hazards[truth].mean() > 1.3 * hazards[~truth].mean()


def test_new_strategies_are_ranked_by_their_options_with_doubt(half_seen):
    new = [strategy("useful", kind="0", noise="new"), strategy("useless", kind="4", noise="new")]
    (useful, useless), spread = half_seen[0].coverage(new, np.arange(0, 240, 3), 1.0)
    assert useful > 2 * useless and (spread > 0).all()


def test_hidden_ease_keeps_each_chance_but_ties_them_together(half_seen):
    model, times = half_seen[0], np.array([1.0])
    beliefs = Beliefs(model, [strategy("x"), strategy("y")], model.problems[:30])
    failure = np.hstack([beliefs.worlds(times).at(ranks) for ranks in spread_ranks(400, 30, RNG(0))])
    assert failure.mean(axis=1) == pytest.approx(np.exp(-beliefs.unseen_hazard(times)[:, 0]), abs=0.01)
    assert (failure.prod(axis=0).mean(axis=0) > failure.mean(axis=1).prod(axis=0)).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", MODELS)
def test_one_long_timeout_among_instant_solves_gives_a_positive_ease(name):
    rows = [
        (f"s{row}", problem, *(("timeout", 5000) if row == 0 and problem < 20 else ("proved", 0.002, 5000)))
        for row in range(3)
        for problem in range(90)
    ]
    table = table_of(rows, 90)
    model = fit_model(ModelSettings(name), table, 5000, RNG(0))
    inputs = model._inputs(table.strategies, model.problems).summaries
    assert np.isfinite(inputs).all() and np.isfinite(model.hazards(table.strategies, model.problems)).all()
    # The timeout's own cell sees only the two solves, with a prior of a half on each side.
    assert np.exp(inputs[0, 0]) == pytest.approx(2.5 / (model.summaries._own_effort[1:, 0].sum() + 0.5))
