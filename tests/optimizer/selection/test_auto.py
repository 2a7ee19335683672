"""The selector, and the cross-validation that decides whether it is used."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import quick, strategy

from slicewise.optimizer.scheduling.curves import Outlook
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.planner import Planner
from slicewise.optimizer.selection.auto.forest import grow_selector
from slicewise.optimizer.selection.auto.learning import learn_auto
from slicewise.optimizer.selection.auto.rule import learn_rule
from slicewise.optimizer.selection.auto.selector import Selector
from slicewise.optimizer.selection.auto.settings import AutoSettings
from slicewise.optimizer.selection.auto.validation import CrossValidation
from slicewise.optimizer.selection.scenario import Probed

BUDGET, GRID = 10, 0.1
KINDS = np.arange(120) % 3
# Each strategy solves one kind of problem, and needs most of the budget for it.
SPECIALISTS = np.where(np.arange(3)[:, None] == KINDS, 6.0, np.inf)
NOISE = np.random.default_rng(0).random((len(KINDS), 1))
FEATURES = np.column_stack([100 * KINDS, NOISE])


def grown(times, features=FEATURES):
    outlook = Outlook.measured(times, np.arange(len(KINDS)))
    return grow_selector(outlook, features, BUDGET, AutoSettings(trees=20), np.random.default_rng(0))


SELECTOR = grown(SPECIALISTS)


def folded(times, rival=None):
    problems = np.arange(times.shape[1])
    outlook = Outlook.measured(times, problems)
    planner = Planner(outlook, Frame(BUDGET, GRID), np.zeros(len(times)), np.random.default_rng(0))
    return CrossValidation(
        [strategy(str(row)) for row in range(len(times))], planner, outlook, problems % 5, problems, rival
    )


def probed(features, seconds=0.0):
    never = np.zeros(len(features), bool)
    return Probed(features, np.full(len(features), seconds), never, never)


@pytest.mark.parametrize("kind", range(3))
def test_a_problem_gets_the_strategy_of_its_neighbours(kind):
    neighbours, weights = SELECTOR.neighbours(np.array([100 * kind, 0.5]))
    assert weights[KINDS[neighbours] == kind].sum() > 0.9
    assert SELECTOR.schedule([100 * kind, 0.5], [], BUDGET, GRID) == [(kind, 100)]


def test_a_missing_feature_is_a_value_of_its_own():
    selector = grown(SPECIALISTS, np.where(KINDS[:, None] == 1, np.nan, 100.0 * KINDS[:, None]))
    assert [selector.schedule([value], [], BUDGET, GRID)[0][0] for value in (0, None, 200)] == [0, 1, 2]


def test_what_failed_in_the_opening_gives_way_to_the_next_best():
    times = np.where([KINDS < 2, KINDS == 2], [[2.0], [6.0]], np.inf)
    selector = grown(times, NOISE)
    assert selector.schedule([0.5], [], 6.5, GRID)[0][0] == 0
    assert selector.schedule([0.5], [(0, 20.0)], 6.5, GRID) == [(1, 65)]


@quick
@given(st.lists(st.none() | st.floats(), min_size=2, max_size=2), st.integers(1, 300), st.integers(1, 4))
def test_any_problem_gets_slices_that_fill_each_core(features, steps, cores):
    slices = SELECTOR.schedule(features, [(0, 0.3)], steps * GRID, GRID, cores)
    assert sum(length for _, length in slices) == steps * cores and all(0 < length <= steps for _, length in slices)


def test_each_core_gets_other_strategies():
    rows = [row for row, _ in SELECTOR.schedule([0, 0.5], [], BUDGET, GRID, cores=2)]
    assert rows[0] == 0 and len(set(rows)) == len(rows) > 1


def test_stored_arrays_have_names_and_give_the_same_choices():
    """A change to these names needs a new `ARRAYS_VERSION` in the store."""
    content = SELECTOR.to_bytes()
    names = {"roots", "feature", "threshold", "children", "members", "ends", "time", "chance"}
    assert set(np.load(io.BytesIO(content))) == names
    loaded = Selector.from_bytes(content)
    assert all(loaded.schedule(row, [], 7, GRID) == SELECTOR.schedule(row, [], 7, GRID) for row in FEATURES[:9])


def test_auto_is_used_only_where_cross_validation_shows_a_gain():
    assert learn_auto(folded(SPECIALISTS), [probed(FEATURES)])
    assert not learn_auto(folded(SPECIALISTS / 6), [probed(NOISE)])  # a static schedule solves everything
    assert not learn_auto(folded(SPECIALISTS[:, :18]), [probed(FEATURES[:18])])  # too few problems
    assert not learn_auto(folded(SPECIALISTS, rival=lambda _: False), [probed(FEATURES)])  # the prover does as well


def test_features_are_paid_for_only_if_they_help():
    assert learn_auto(folded(SPECIALISTS), [probed(NOISE), probed(FEATURES, 0.5)]).feature_choice == 1
    assert learn_auto(folded(SPECIALISTS), [probed(FEATURES), probed(FEATURES, 0.9)]).feature_choice == 0


def test_a_rule_asks_about_the_count_that_tells_the_kind():
    counts = np.column_stack([(10 * NOISE).astype(int), KINDS])
    rule = learn_rule(folded(SPECIALISTS), counts)
    longest = [max(leaf.slices, key=lambda part: part.seconds).strategy.name for leaf in rule.schedules()]
    assert rule.feature == 1 and set(longest) == set("012")
    assert not learn_rule(folded(SPECIALISTS / 6), counts[:, :1])
