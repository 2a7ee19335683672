"""The cross-validation that a selector or a rule must pass before it replaces the static schedule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.scheduling.curves import Outlook, expected_outcomes
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.planner import Planner
from slicewise.optimizer.scheduling.static import StaticLearner
from slicewise.optimizer.selection.auto.selector import longest_slices
from slicewise.optimizer.selection.auto.settings import AutoSettings
from slicewise.optimizer.selection.scenario import PENALTY
from slicewise.optimizer.values import Strategy


@dataclass
class CrossValidation:
    """The training results, divided into folds. Arrays by problem follow the order of the planner's curves."""

    strategies: Sequence[Strategy]
    planner: Planner  # makes the static schedules, and has the curves and the frame
    outlook: Outlook  # the same results, with one time and one chance for each cell
    folds: Ints
    originals: Ints  # a problem and its shuffled copies have the same number, and count as one
    leads_the_prover: Callable[[Floats], bool] | None = None  # given the chances of failure, by world and problem
    portfolio_credit: float = 0.0  # as in `SchedulingSettings`
    settings: AutoSettings = field(default_factory=AutoSettings)

    @classmethod
    def of(cls, learner: StaticLearner) -> "CrossValidation":
        rival = learner.leads_the_prover if learner.frame.modes else None
        outlook = learner.curves.outlook(learner.frame.budget)
        credit = learner.settings.portfolio_credit
        return cls(learner.curves.strategies, learner.planner, outlook, learner.folds, learner.originals, rival, credit)

    @property
    def frame(self) -> Frame:
        return self.planner.frame

    @cached_property
    def solvable(self) -> Bools:
        """The problems that some strategy is likely to solve. The others teach nothing about the choice."""
        return self.outlook.solves_within(self.frame.budget).max(axis=0, initial=0) > 0.5

    def usable_folds(self) -> list[int]:
        """Returns the folds, or none if holding one out leaves too few problems to learn from."""
        folds = np.unique(self.folds).tolist()
        fewest = min(np.count_nonzero(self.solvable & (self.folds != fold)) for fold in folds)
        return folds if fewest >= self.settings.fewest_problems else []

    def static(self, weights: Floats | Bools, planner: Planner | None = None) -> Slices:
        """Returns the static schedule for problems with these weights."""
        planner = planner or self.planner
        return [(row, self.frame.seconds(n)) for row, n in planner.ordered(planner.most_solved(weights), weights)]

    def outcomes(self, schedules: Sequence[Slices], problems: Ints) -> tuple[Floats, Floats]:
        """Returns each problem's chance of failure under its schedule, and the expected seconds on each core.

        Times are blurred, which makes the comparison less noisy than one on the runs themselves.
        """
        blurred = replace(self.outlook.on(problems), blur=self.settings.blur)
        failure, seconds = expected_outcomes(blurred, schedules, np.arange(len(problems)))
        return failure[0], seconds[0] / self.frame.cores

    def par10(self, failure: Floats, seconds: Floats) -> Floats:
        """Returns the expected PAR10, scaled so that an unsolved problem costs 1."""
        return (seconds / self.frame.budget + (PENALTY - 1) * failure) / PENALTY

    def lead(self, gains: Floats) -> tuple[float, float]:
        """Returns the sum of the gains in PAR10 of all problems, and its standard error."""
        gains = np.bincount(self.originals, gains) / np.bincount(self.originals)
        return float(gains.sum()), float(np.sqrt((gains**2).sum()))

    def accepts(self, schedules: Sequence[Slices], gains: Floats) -> bool:
        """Whether these schedules, one for each problem, beat the static schedule and the prover's own best mode."""
        lead, error = self.lead(gains)
        if lead <= self.settings.least_lead * error:
            return False
        if self.leads_the_prover is None:
            return True
        distinct = [list(longest_slices(slices).items()) for slices in schedules]
        return self.leads_the_prover(expected_outcomes(self.planner.curves, distinct, np.arange(len(schedules)))[0])
