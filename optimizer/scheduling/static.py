"""One schedule for all problems, built from a campaign's runs."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from optimizer.arrays import Bools, Floats
from optimizer.model import ModelName, fit_model
from optimizer.model.base import has_solves
from optimizer.scheduling.frame import Frame
from optimizer.scheduling.modelled import ModelledCurves
from optimizer.scheduling.planner import Planner
from optimizer.scheduling.steps import Steps
from optimizer.table import RunTable
from optimizer.values import Objective, Slice

_FOLDS, _STANDARD_ERRORS = 5, 2


class Learner:
    """Fits the model to a table that has a solve within the frame's budget."""

    def __init__(self, table: RunTable, frame: Frame, cutoff: float, seed: int, model: ModelName = "forest") -> None:
        self.frame, self.rng = frame, np.random.default_rng(seed)
        fitted = fit_model(model, table, max(cutoff, frame.budget), self.rng)
        self.curves = curves = ModelledCurves(fitted, table.families, self.rng)
        self.originals = np.unique(table.originals[curves.problems], return_inverse=True)[1]
        self.folds = self.rng.integers(_FOLDS, size=self.originals.max() + 1)[self.originals]
        self.planner = Planner(curves, frame, frame.credits(curves.strategies, len(curves.problems)), self.rng)

    def named(self, slices: Steps) -> list[Slice]:
        return [Slice(self.curves.strategies[row], self.frame.seconds(steps)) for row, steps in slices]

    def slices(self, objective: Objective) -> list[Slice]:
        """Empty when the runs give no schedule, or none that is shown to beat the frame's incumbents."""
        if (self.frame.incumbents and not self.beats_incumbents()) or not (chosen := self.planner.plan(objective)):
            return []
        gains = self.planner.gains(chosen)
        return [Slice(part.strategy, part.seconds, gain) for part, gain in zip(self.named(chosen), gains, strict=True)]

    def left_unsolved(self, schedules: Sequence[tuple[Sequence[Slice], Bools]]) -> Floats:
        """By world and problem, when each schedule runs on its own members."""
        left = np.ones((self.curves.worlds, len(self.curves.problems)))
        for slices, members in schedules:
            if slices and members.any():
                times, index = np.unique([part.seconds for part in slices], return_inverse=True)
                failure = self.curves.expected_of([part.strategy for part in slices], times)
                left[:, members] = failure[np.arange(len(slices)), index].prod(axis=0).reshape(left.shape)[:, members]
        return left

    def portfolio_unsolved(self) -> Floats:
        frame, problems = self.frame, self.curves.problems
        return self.left_unsolved([(frame.cut(i.slices), np.isin(problems, i.problems)) for i in frame.incumbents])

    def clearly_leads(self, theirs: Floats, ours: Floats) -> bool:
        """The shuffled copies of a problem count as one."""
        share = 1 / np.bincount(self.originals)[self.originals]
        lead, disagreement = (theirs - ours).mean(axis=0) @ share, np.abs(theirs - ours).mean(axis=0) @ share
        return bool(lead > _STANDARD_ERRORS * np.sqrt(disagreement + 1))

    def chosen_for(self, weights: Floats | Bools) -> list[Slice]:
        return self.named(list(chain(*self.planner.most_solved(weights))))

    def beats_incumbents(self) -> bool:
        """Whether schedules built without a problem lead the portfolio on it, on average, by a clear margin."""
        folds = self.folds
        ours = self.left_unsolved([(self.chosen_for(folds != fold), folds == fold) for fold in range(_FOLDS)])
        return self.clearly_leads(self.portfolio_unsolved(), ours)


def learn_slices(
    table: RunTable, frame: Frame, cutoff: float, seed: int, model_name: ModelName = "forest"
) -> list[Slice]:
    if not has_solves(table, frame.budget):
        return []
    return Learner(table, frame, cutoff, seed, model_name).slices(Objective.COVERAGE)
