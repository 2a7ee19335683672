"""One schedule for all problems, built from a campaign's runs."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats
from slicewise.optimizer.model.base import has_solves
from slicewise.optimizer.model.registry import fit_model
from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.modelled import ModelledCurves
from slicewise.optimizer.scheduling.planner import FOLDS, Planner
from slicewise.optimizer.scheduling.steps import Steps
from slicewise.optimizer.settings import DEFAULT_MODEL, DEFAULT_SCHEDULING, ModelSettings, SchedulingSettings
from slicewise.optimizer.statistics.splits import folds_of
from slicewise.optimizer.values import Objective, Slice

_FEWEST_FAMILIES = 3


class StaticLearner:
    """Fits a runtime model to `table`, builds schedules for `frame`, and tests them against the prover's own modes.

    The table must have a solve within the frame's budget (see `has_solves`). The model's cutoff is `cutoff` or the
    budget, whichever is longer. `folds` and `originals` have an entry for each of `curves.problems`.
    """

    def __init__(
        self,
        table: RunTable,
        frame: Frame,
        cutoff: float,
        seed: int,
        model: ModelSettings = DEFAULT_MODEL,
        settings: SchedulingSettings = DEFAULT_SCHEDULING,
    ) -> None:
        self.frame, self.settings = frame, settings
        self.rng = np.random.default_rng(seed)
        fitted = fit_model(model, table, max(cutoff, frame.budget), self.rng)
        self.curves = curves = ModelledCurves(fitted, table.families, self.rng, settings)
        self.originals = np.unique(table.originals[curves.problems], return_inverse=True)[1]
        # Related problems stay in one fold, unless there are too few families to hold any out.
        families = np.unique(curves.families, return_inverse=True)[1]
        self._groups = families if families.max() + 1 >= _FEWEST_FAMILIES else self.originals
        self.folds = folds_of(self._groups, FOLDS, self.rng)
        credits = frame.credits(curves.strategies, len(curves.problems), settings.portfolio_credit)
        self.planner = Planner(curves, frame, credits, self.rng)

    def named(self, slices: Steps) -> list[Slice]:
        """Turns the planner's rows and steps into strategies and seconds."""
        return [Slice(self.curves.strategies[row], self.frame.seconds(steps)) for row, steps in slices]

    def slices(self, objective: Objective) -> list[Slice]:
        """Returns the schedule, with gains. It is empty if there is none, or none that clearly beats the incumbents."""
        if (self.frame.modes and not self.beats_incumbents()) or not (chosen := self.planner.plan(objective)):
            return []
        gains = self.planner.gains(chosen)
        return [Slice(part.strategy, part.seconds, gain) for part, gain in zip(self.named(chosen), gains, strict=True)]

    def left_unsolved(self, schedules: Sequence[tuple[Sequence[Slice], Bools]]) -> Floats:
        """Returns the chance of staying unsolved, by world and problem. Each schedule has a mask of its problems."""
        left = np.ones((self.curves.worlds, len(self.curves.problems)))
        for slices, members in schedules:
            if slices and members.any():
                times, index = np.unique([part.seconds for part in slices], return_inverse=True)
                failure = self.curves.expected_of([part.strategy for part in slices], times)
                left[:, members] = failure[np.arange(len(slices)), index].prod(axis=0).reshape(left.shape)[:, members]
        return left

    def _mode_unsolved(self, mode: str) -> Floats:
        frame, problems = self.frame, self.curves.problems
        kinds = (incumbent for incumbent in frame.modes[mode] if incumbent.slices)
        return self.left_unsolved([(frame.filled(frame.cut(i.slices)), np.isin(problems, i.problems)) for i in kinds])

    @cached_property
    def _unsolved_by_mode(self) -> dict[str, Floats]:
        return {mode: self._mode_unsolved(mode) for mode in self.frame.modes}

    def best_mode(self) -> str:
        """Returns the prover's best mode. The usual one stays, unless another leads it by a standard error."""
        unsolved = self._unsolved_by_mode
        usual = next(iter(unsolved))
        best = min(unsolved, key=lambda mode: unsolved[mode].sum())
        return best if self._lead(unsolved[usual], unsolved[best]) > 1 else usual

    def _lead(self, theirs: Floats, ours: Floats) -> float:
        """Returns how many more problems are solved with the unsolved chances `ours` than `theirs`, in standard errors.

        The standard error is the larger of those with problems and with families as the units. The shuffled copies of a
        problem count as one problem.
        """
        share = 1 / np.bincount(self.originals)[self.originals]
        leads = (theirs - ours).mean(axis=0) * share
        disagreement = np.abs(theirs - ours).mean(axis=0) @ share
        residuals = np.bincount(self._groups, leads - leads.sum() * share / share.sum())
        between_families = (residuals**2).sum() * len(residuals) / max(len(residuals) - 1, 1)
        return float(leads.sum() / np.sqrt(max(disagreement + 1, between_families)))

    def leads_the_prover(self, ours: Floats) -> bool:
        """Whether a schedule with the unsolved chances `ours` is clearly ahead of the prover's best mode."""
        return self._lead(self._unsolved_by_mode[self.best_mode()], ours) > self.settings.required_lead

    def chosen_for(self, weights: Floats | Bools) -> list[Slice]:
        """Returns the slices that solve the greatest weight of problems, in no particular order."""
        return self.named(list(chain(*self.planner.most_solved(weights))))

    def beats_incumbents(self) -> bool:
        """Whether schedules clearly lead the prover's best mode in cross-validation."""
        folds = self.folds
        ours = self.left_unsolved([(self.chosen_for(folds != fold), folds == fold) for fold in np.unique(folds)])
        return self.leads_the_prover(ours)


def learn_slices(
    table: RunTable,
    frame: Frame,
    seed: int,
    model: ModelSettings = DEFAULT_MODEL,
    settings: SchedulingSettings = DEFAULT_SCHEDULING,
    objective: Objective = Objective.COVERAGE,
) -> list[Slice]:
    """Returns `StaticLearner`'s schedule, or no slices if nothing was solved within the budget."""
    if not has_solves(table, frame.budget):
        return []
    return StaticLearner(table, frame, frame.budget, seed, model, settings).slices(objective)
