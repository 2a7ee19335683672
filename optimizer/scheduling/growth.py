"""How coverage has grown with the runs, which says whether more training would help."""

from dataclasses import dataclass, replace

import numpy as np

from slicewise.optimizer.model.base import has_solves
from slicewise.optimizer.runs.table import Cell, Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.static import StaticLearner, related_groups
from slicewise.optimizer.settings import ModelSettings, SchedulingSettings
from slicewise.optimizer.statistics.splits import folds_of
from slicewise.optimizer.values import Objective

SHARES = (0.25, 0.5, 1.0)  # of the runs, in the order in which they were made
_FEWEST_PROBLEMS = 100  # with fewer, a gain of a point would be lost in the noise
_WORTHWHILE = 0.0025  # the least gain in coverage from a doubling of the runs
_STILL_FINDING = 0.01  # of the problems; see `_still_finds`


@dataclass(frozen=True)
class Growth:
    """The cross-validated share of problems solved, with each of `SHARES` of the runs."""

    seconds: list[float]  # of those runs
    coverage: list[float]
    gain: float  # from doubling the runs, averaged over the two doublings
    error: float  # its standard error
    more_would_help: bool | None  # None if it is too early to tell


def _still_finds(earlier: RunTable, later: RunTable) -> bool:
    """Whether the later runs solve problems that the earlier ones had all failed."""
    tried = (earlier.state != Cell.UNKNOWN).any(axis=0)
    before, after = ((table.state == Cell.SOLVED).any(axis=0) for table in (earlier, later))
    return bool((after & ~before)[tried].mean() > _STILL_FINDING)


def growth_of(
    runs: Runs, table: RunTable, frame: Frame, seed: int, model: ModelSettings, settings: SchedulingSettings
) -> Growth | None:
    """Returns None if there are too few problems or solves to tell. `table` holds the `runs`.

    The families are split in two. Schedules are learned from the runs of one half, and scored by a model of all the
    runs of the other. A model that had seen both would favour the schedule that it had chosen itself.
    """
    problems = np.unique(runs.problem)
    if len(problems) < _FEWEST_PROBLEMS:
        return None
    groups = np.zeros(len(table.features), int)
    groups[problems] = related_groups(table.families[problems], table.originals[problems])
    is_first = np.isin(runs.problem, problems[folds_of(groups[problems], 2, np.random.default_rng(seed)) == 0])
    ends = np.ceil(np.array(SHARES) * len(runs.problem)).astype(int)
    order = np.arange(len(runs.problem))
    tables = [[table.with_only(runs.where(half & (order < end))) for end in ends] for half in (is_first, ~is_first)]
    if not all(has_solves(half[0], frame.budget) for half in tables):
        return None
    rough = replace(settings, strategies=settings.strategies // 2 + 1)
    learners = [[StaticLearner(part, frame, frame.budget, seed, model, rough) for part in half] for half in tables]
    solved = np.zeros((len(SHARES), len(table.features)))
    for choosers, (*_, judge) in zip(learners, learners[::-1], strict=True):
        for row, chooser in zip(solved, choosers, strict=True):
            schedule = chooser.learned(Objective.COVERAGE), judge.planner.everywhere
            row[judge.curves.problems] = 1 - judge.left_unsolved([schedule]).mean(axis=0)
    judged = np.concatenate([half[-1].curves.problems for half in learners])
    gains = (solved[-1] - solved[0])[judged] / (len(SHARES) - 1)
    gain = float(gains.mean())
    error = float(np.linalg.norm(np.bincount(groups[judged], gains - gain)) / len(gains))
    seconds = np.cumsum(runs.seconds)[ends - 1].tolist()
    helps = gain > max(error, _WORTHWHILE)
    # The curve is also flat at the start, when the runs are too few for the model to tell schedules apart.
    is_early = not helps and _still_finds(table.with_only(runs.where(order < ends[1])), table)
    return Growth(seconds, solved[:, judged].mean(axis=1).tolist(), gain, error, None if is_early else helps)
