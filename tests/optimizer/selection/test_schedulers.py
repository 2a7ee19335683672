import json
from dataclasses import replace

import numpy as np
import pytest
from support import strategy

from slicewise.optimizer.runs.simulator import Record
from slicewise.optimizer.runs.table import FeatureStep
from slicewise.optimizer.selection.base import score
from slicewise.optimizer.selection.baselines.sunny import smallest_cover
from slicewise.optimizer.selection.registry import SCHEDULERS, fit_scheduler
from slicewise.optimizer.selection.scenario import Scenario


def specialists(problems=90, informative=True):
    """Three strategies that each need most of the cutoff on their own kind of problem."""
    rng, kinds = np.random.default_rng(0), np.arange(problems) % 3
    solve = np.where(kinds == np.arange(3)[:, None], rng.uniform(5, 7, (3, problems)), np.inf)
    never = np.full_like(solve, np.inf)
    features = np.column_stack([kinds * informative + rng.normal(0, 0.05, problems), np.full(problems, np.nan)])
    step = FeatureStep("all", np.arange(2), np.full(problems, 0.1), np.zeros(problems, bool))
    return Scenario(
        [strategy(n) for n in "abc"], Record(solve, never, never), 10, features, [step], np.arange(problems)
    )


@pytest.mark.parametrize("method", SCHEDULERS)
def test_schedulers_that_see_features_solve_what_no_static_schedule_can(method):
    scenario, tested = specialists(), np.arange(90) >= 72
    light = {"autofolio": ",configurations=5", "run2survive": ",trees=5,leaf=3"}.get(method, "")
    scheduler = fit_scheduler(method + light, scenario.on(~tested), seed=0)
    solved = np.isfinite(score(scheduler, scenario.on(tested)).seconds).sum()
    assert solved == 6 if method in ("static", "aspeed", "single-best") else solved >= (12 if method == "males" else 17)
    json.dumps(scheduler.settings)


def test_auto_falls_back_where_features_cost_time_and_tell_nothing():
    scenario = specialists(informative=False)
    quick = replace(scenario, record=replace(scenario.record, solve=scenario.record.solve / 5))
    assert fit_scheduler("auto", quick, 0).settings == {"per_problem": False, "steps": []}


def test_sunny_takes_the_smallest_cover_and_then_the_quickest():
    solved = np.array([[1, 1, 1, 1, 0, 0], [1, 1, 0, 0, 1, 0], [0, 0, 1, 1, 0, 1], [0, 0, 1, 1, 0, 1]], bool)
    assert sorted(smallest_cover(solved, np.array([1, 2, 4, 3.0]), 4)) == [1, 3]
    assert smallest_cover(solved, np.ones(4), 1) == [0]
