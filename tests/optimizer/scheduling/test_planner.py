from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import quick

from slicewise.optimizer.runs.simulator import Record, simulate
from slicewise.optimizer.scheduling.curves import Outlook
from slicewise.optimizer.scheduling.exact import fewest_timeouts
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.ordering import quickest_first, reaching
from slicewise.optimizer.scheduling.planner import Planner
from slicewise.optimizer.values import Objective, places

seeds = st.integers(0, 10**6)


def random_times(seed, strategies, problems):
    rng = np.random.default_rng(seed)
    return np.where(rng.random((strategies, problems)) < 0.5, rng.lognormal(0, 1.5, (strategies, problems)), np.inf)


def planned(times, budget, cores=1, objective=Objective.COVERAGE):
    outlook, frame = Outlook.measured(times, np.arange(times.shape[1])), Frame(budget, 0.1, cores=cores)
    steps = Planner(outlook, frame, np.zeros(len(times)), np.random.default_rng(0)).plan(objective)
    return [(row, count / 10) for row, count in steps]


def seconds_of(times, slices, deadline, cores=1):
    never = np.full_like(times, np.inf)
    return simulate(Record(times, never, never), [slices], deadline, cores).seconds


@quick
@given(seeds, st.floats(0.2, 8))
def test_the_exact_schedule_equals_brute_force(seed, budget):
    times = random_times(seed, 3, 9)
    choices = product(*([0, *row[np.isfinite(row)]] for row in times))
    best = max((times <= np.array(c)[:, None]).any(axis=0).sum() for c in choices if sum(c) <= budget)
    exact = fewest_timeouts(times, budget, time_limit=20)
    assert (exact.solved, exact.gap) == (best, 0) and exact.seconds.sum() <= budget + 1e-6


def test_a_stopped_solver_reports_its_gap():
    exact = fewest_timeouts(random_times(0, 30, 300), 2, time_limit=0)
    assert 0 < exact.solved < exact.bound and exact.gap == pytest.approx(1 - exact.solved / exact.bound)


@quick
@given(seeds)
def test_slices_are_ordered_for_nearly_the_least_expected_time(seed):
    rng = np.random.default_rng(seed)
    failure, spent, weights = rng.random((5, 8)).round(), rng.random((5, 8)) * rng.lognormal(size=(5, 1)), np.ones(8)

    def time(order):
        return (reaching(failure[list(order)], weights)[:-1] * spent[list(order)]).sum()

    assert time(quickest_first(failure, spent, weights)) <= 1.03 * min(map(time, permutations(range(5))))


@quick
@given(seeds, st.integers(1, 200) | st.integers(3000, 9000), st.integers(1, 5), st.sampled_from(Objective))
def test_every_core_keeps_to_the_budget(seed, steps, cores, objective):
    slices = planned(random_times(seed, 8, 40), steps / 10, cores, objective)
    lengths = [seconds for _, seconds in slices]
    assert slices and min(lengths) > 0
    ends = [start + length for (start, _), length in zip(places(lengths, cores), lengths, strict=True)]
    assert max(ends) == pytest.approx(steps / 10)


def test_more_cores_hold_slices_that_one_cannot():
    times = np.where(np.arange(30) % 3 == np.arange(3)[:, None], 6.0, np.inf)
    solved = [np.isfinite(seconds_of(times, planned(times, 10, cores), 10, cores)).sum() for cores in (1, 2, 3)]
    assert solved == [10, 20, 30]


def test_least_time_and_anytime_try_the_quick_solves_first():
    kind = np.arange(80) % 4
    times = np.array(
        [np.select([kind == 0, kind == 1], [0.05, 30], np.inf), np.select([kind == 2, kind == 3], [0.05, 30], np.inf)]
    )
    covering, quickest, anytime = (planned(times, 100, objective=objective) for objective in Objective)
    assert seconds_of(times, quickest, 100).mean() < 0.8 * seconds_of(times, covering, 100).mean() < np.inf
    assert np.isfinite(seconds_of(times, anytime, 1)).sum() == 40 > np.isfinite(seconds_of(times, covering, 1)).sum()
