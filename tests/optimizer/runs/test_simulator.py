"""Cases worked out by hand."""

import numpy as np
import pytest
from support import strategy, table_of

from slicewise.optimizer.runs.simulator import Record, simulate
from slicewise.optimizer.runs.table import FeatureStep
from slicewise.optimizer.selection.base import Scheduler, SchedulerOptions, score
from slicewise.optimizer.selection.scenario import Scenario

NEVER = np.inf


def record_of(solve, stop=NEVER):
    solve = np.array(solve, float)
    return Record(solve, np.full_like(solve, NEVER), np.broadcast_to(np.array(stop, float), solve.shape))


def test_a_failed_slice_costs_its_whole_time_and_a_run_must_end_by_the_deadline():
    record = record_of([[2, 3, 3.5, NEVER, NEVER], [1, 1, 4, 6, 6.5]])
    seconds, position, _ = simulate(record, [[(0, 3), (1, 7)]], deadline=9)
    assert seconds.tolist() == [2, 3, 7, 9, NEVER]
    assert position.tolist() == [0, 0, 1, 1, -1]


def test_each_problem_may_have_its_own_schedule_and_deadline():
    seconds = simulate(record_of([[5, 5, 5], [1, 1, 1]]), [[(0, 9)], [(0, 2), (1, 2)], [(0, 9)]], np.array([9, 9, 4]))[
        0
    ]
    assert seconds.tolist() == [5, 3, NEVER]


def test_a_free_core_takes_the_next_slice():
    # On the second problem the first slice gives up after 1 s, so the third starts then, and not at 4 s.
    record = record_of(
        [[NEVER, NEVER, 5], [NEVER, NEVER, NEVER], [3, 3, 0.5]], [[NEVER, 1, NEVER], [NEVER] * 3, [NEVER] * 3]
    )
    seconds, position, _ = simulate(record, [[(0, 10), (1, 4), (2, 6)]], deadline=10, cores=2)
    assert (seconds.tolist(), position.tolist()) == ([7, 4, 4.5], [2, 2, 2])


def test_an_unknown_cell_is_no_timeout():
    rows = [("a", 0, "timeout", 2), ("a", 1, "timeout", 5), ("a", 2, "proved", 1), ("a", 3, "crash", 0.1, 9)]
    record = Record.of(table_of([*rows, ("b", 1, "timeout", 5)], 4))
    assert simulate(record, [[(0, 5), (1, 5)]], 10).certain.tolist() == [False, True, True, False]


def test_features_are_charged_and_may_solve_the_problem():
    class Opener(Scheduler):
        def fit(self):
            self.opening, self.steps = [(0, 1)], ["probe"]

        def schedules(self, probed, seconds):
            assert probed.cut_short.tolist() == [False, False, False, True, False]
            return [[(1, 100)]]

    step = FeatureStep("probe", np.arange(1), np.array([4, 2, 3, 50, 3.0]), np.array([0, 1, 0, 1, 0], bool))
    record = record_of([[0.5, NEVER, NEVER, NEVER, NEVER], [1, 1, 20, 20, 97]])
    scenario = Scenario([strategy("a"), strategy("b")], record, 100, np.zeros((5, 1)), [step], np.arange(5))
    scores = score(Opener(scenario, SchedulerOptions(), None), scenario)
    assert scores.par10(100) == pytest.approx([0.5, 1 + 2, 1 + 3 + 20, 1 + 10 + 20, 1000])
    assert (scores.position.tolist(), scores.size.tolist()) == ([1, 0, 2, 2, 0], [2] * 5)
