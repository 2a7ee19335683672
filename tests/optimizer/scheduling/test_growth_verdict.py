"""A flat curve is no plateau while the runs still solve new problems."""

import numpy as np
import pytest
from support import strategy

from slicewise.optimizer.runs.table import Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.growth import growth_of
from slicewise.optimizer.settings import DEFAULT_MODEL, DEFAULT_SCHEDULING
from slicewise.optimizer.values import Goal, Outcome, Status, Trial


@pytest.mark.parametrize(("lucky_solves", "verdict"), [(0, False), (20, None)])
def test_late_solves_that_do_not_generalise_leave_the_question_open(lucky_solves, verdict):
    def run(name, problem, solves):
        outcome = Outcome(Status.PROVED, 0.01) if solves else Outcome(Status.TIMEOUT, 1)
        return Trial(problem, strategy(name, kind=name), 1), outcome

    early = [run(name, problem, name == "a" and problem >= 100) for name in "abcd" for problem in range(200)]
    late = [run("e", problem, problem < lucky_solves) for problem in range(200)]
    runs = Runs.of(early + late)
    table = RunTable(np.zeros((200, 1)), Goal.ANY).with_only(runs)
    table.families = np.arange(200) // 20  # so the lucky solves are all in one
    growth = growth_of(runs, table, Frame(1, 0.01), 0, DEFAULT_MODEL, DEFAULT_SCHEDULING)
    assert growth.more_would_help is verdict
