"""How learned slices and the prover's own portfolio share a budget."""

from dataclasses import replace

import numpy as np
import pytest
from support import specialist_run_set, strategy

from slicewise.optimizer.scheduling.frame import Frame, Incumbent
from slicewise.optimizer.scheduling.static import StaticLearner
from slicewise.optimizer.values import Objective, Slice


def learner(budget, kinds=(3, 4, 5, 9, 10, 11), families=120):
    """The portfolio has a slice for each of the strategies `kinds`. Those that it has by default solve nothing."""
    run_set = specialist_run_set()
    runs = run_set.runs
    short = replace(runs, seconds=np.minimum(runs.seconds, 0.4), limit=np.full(len(runs.limit), 0.4))
    table = replace(run_set, runs=short, families=[f"f{index % families}" for index in range(240)]).table()
    portfolio = Incumbent([Slice(table.strategies[row], 0.3) for row in kinds], range(240), "own")
    return StaticLearner(table, Frame(budget, 0.01, [portfolio]), 1, 0)


def test_the_learned_seconds_never_fall_as_the_budget_grows():
    seconds = [learner(budget).learned_seconds() for budget in (1, 3, 10, 30, 3000)]
    assert seconds == sorted(seconds) and seconds[0] > 0.9 and seconds[-1] < 2000


@pytest.mark.parametrize(("families", "share"), [(4, 0.15), (36, 0.05)])
def test_the_fewer_the_families_the_more_the_portfolio_keeps(families, share):
    found = learner(1, families=families)
    blend = found.blend(Objective.COVERAGE)
    for slices in (blend.slices, found.insured(found.learned(Objective.COVERAGE), 1)):
        own = [int(part.strategy.options["kind"]) >= 3 for part in slices]
        assert own == sorted(own) and sum(part.seconds for part in slices) == pytest.approx(1)
        assert sum(part.seconds for part in slices[own.index(True) :]) == pytest.approx(share, abs=0.011)


def test_the_learned_seconds_grow_with_the_lead_without_a_jump(monkeypatch):
    found, seconds = learner(1), []
    for lead in np.arange(0, 3, 0.1):
        monkeypatch.setattr(found, "validated_lead", lambda _, lead=lead: lead)
        seconds.append(found.learned_seconds())
    assert seconds[:6] == [0] * 6 and seconds[-1] > 0.9
    assert all(0 <= step < 0.11 for step in np.diff(seconds))


def test_a_weak_lead_leaves_whole_a_portfolio_that_chooses_by_the_kind_of_problem(monkeypatch):
    found = learner(1)
    halves = [replace(found.frame.incumbents[0], problems=range(start, 240, 2)) for start in (0, 1)]
    monkeypatch.setattr(found, "validated_lead", lambda _: 0.9)
    assert found.learned_seconds() == 0.4
    found.frame = replace(found.frame, incumbents=halves)
    assert found.learned_seconds() == 0


def test_a_portfolio_that_is_not_beaten_is_kept_whole():
    assert not learner(1, kinds=(0, 1, 2)).blend(Objective.COVERAGE).slices


@pytest.mark.parametrize(("seconds", "repeats"), [(0.11, False), (0.2, True)])
def test_the_portfolio_repeats_a_learned_slice_only_for_twice_as_long(seconds, repeats):
    shared, other = strategy("shared"), strategy("other")
    frame = Frame(1, 0.01, [Incumbent([Slice(shared, seconds), Slice(other, 1)], [0], "own")])
    merged = frame.as_one_list("own", [Slice(shared, 0.1)])
    assert [part.strategy for part in merged] == [shared, *[shared] * repeats, other]


def test_a_short_portfolio_is_stretched_and_the_learned_slices_are_not():
    frame = Frame(60, 0.01, [Incumbent([Slice(strategy("a"), 1), Slice(strategy("b"), 3)], [0], "own")])
    assert [part.seconds for part in frame.as_one_list("own", [Slice(strategy("learned"), 20)])] == [20, 10, 30]
