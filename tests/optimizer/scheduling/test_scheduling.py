from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import quick, specialist_run_set, strategy, table_of

from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.scheduling.frame import Frame, Incumbent
from slicewise.optimizer.scheduling.greedy import exchange, greedy, unsolved
from slicewise.optimizer.scheduling.static import learn_slices
from slicewise.optimizer.scheduling.steps import stretch
from slicewise.optimizer.values import Slice


@pytest.mark.parametrize(("families", "replaced"), [(np.arange(120), True), (np.arange(120) // 20, False)])
def test_a_lead_on_one_family_alone_does_not_replace_the_portfolio(families, replaced):
    rows = [("old", p, "proved" if p >= 20 else "gave_up", 0.1, 1) for p in range(120)]
    table = table_of(rows + [("new", p, "proved" if p < 20 else "gave_up", 0.1, 1) for p in range(120)], 120)
    table.families = families
    frame = Frame(1, 0.1, [Incumbent([Slice(strategy("old"), 1)], range(120))])
    assert bool(learn_slices(table, frame, seed=0)) == replaced


NEVER = 99


LENGTHS = np.array([1, 2, 4])


def failure_of(times):
    return (np.array(times)[:, None, :] > LENGTHS[:, None]).astype(np.float32)


def allocate(times, budget, credits=None):
    return greedy(failure_of(times), LENGTHS, budget, np.ones(len(times[0])), np.array(credits or [0.0] * len(times)))


def test_greedy_takes_complements_and_extends_a_slice():
    times = [[1, 1, 1, 2, NEVER, NEVER], [1, 1, NEVER, NEVER, NEVER, NEVER], [NEVER, NEVER, NEVER, NEVER, 1, 1]]
    assert allocate(times, 2) == {0: 0, 2: 0}
    assert allocate(times, 8) == {0: 1, 2: 0}


def test_a_credit_keeps_a_strategy_against_a_slightly_better_one():
    times = [[1, 1, NEVER], [1, 1, 1]]
    assert allocate(times, 1) == {1: 0}
    assert allocate(times, 1, [1.5, 0.0]) == {0: 0}


def test_exchange_drops_a_first_choice_that_the_others_cover():
    times = [[1, 1, 1, 1, NEVER, NEVER], [1, 1, NEVER, NEVER, 1, NEVER], [NEVER, NEVER, 1, 1, NEVER, 1]]
    task = failure_of(times), LENGTHS, 2, np.ones(6), np.zeros(3)
    assert 0 in greedy(*task)
    assert exchange(*task, greedy(*task)) == {1: 0, 2: 0}


@quick
@given(st.integers(0, 10**6), st.integers(1, 9))
def test_schedules_keep_to_the_budget_and_near_the_optimum(seed, budget):
    failure = np.random.default_rng(seed).random((4, 3, 12)).cumprod(axis=1).astype(np.float32) ** 0.3
    task = failure, LENGTHS, budget, np.ones(12), np.zeros(4)
    first = greedy(*task)
    better = exchange(*task, first)
    everything = ({s: k for s, k in enumerate(choice) if k >= 0} for choice in product(range(-1, 3), repeat=4))
    feasible = [allocation for allocation in everything if LENGTHS[list(allocation.values())].sum() <= budget]

    def solved(allocation):
        return 12 - unsolved(failure, allocation).sum()

    assert first in feasible and better in feasible
    assert solved(better) >= solved(first) >= 0.63 * max(map(solved, feasible))


@quick
@given(st.lists(st.integers(1, 50), min_size=1), st.integers(0, 500))
def test_stretching_fills_the_budget_and_shortens_nothing(lengths, spare):
    stretched = stretch(np.array(lengths), sum(lengths) + spare)
    assert stretched.sum() == sum(lengths) + spare and (stretched >= lengths).all()


@pytest.mark.parametrize("budget", [0.3, 1.0, 2.55, 40])
def test_slices_lie_on_the_grid_and_cover_each_kind(budget):
    run_set = specialist_run_set()
    table = RunTable(run_set.features)
    table.add(run_set.runs)
    slices = learn_slices(table, Frame(budget, 0.1), seed=0)
    assert {part.strategy.options["kind"] for part in slices} == {"0", "1", "2"}
    assert all(round(part.seconds * 10, 6).is_integer() for part in slices)
    assert budget - 0.1 < sum(part.seconds for part in slices) <= budget + 1e-9


@pytest.mark.parametrize(("problems", "replaced"), [(3, False), (60, True)])
def test_the_portfolio_is_replaced_only_on_clear_evidence(problems, replaced):
    rows = [("new", problem, "proved", 0.1, 1) for problem in range(problems)]
    rows += [("old", problem, "proved" if problem % 3 else "timeout", 0.1, 1) for problem in range(problems)]
    frame = Frame(1, 0.1, [Incumbent([Slice(strategy("old"), 1)], range(problems))])
    slices = learn_slices(table_of(rows, problems), frame, seed=0)
    assert (sum(part.seconds for part in slices if part.strategy == strategy("new")) > 0.25) == replaced
