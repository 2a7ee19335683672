"""One schedule for all problems, built from a campaign's runs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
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
_REACH = 32  # typical runs
_WEAK_LEAD = 0.5  # of the required lead; below this the learned share falls twice as fast, and ends at half of it
_MOST_INSURED = 0.5
_MODE_GRID = 0.002


class Blend(NamedTuple):
    """A schedule's slices. If a `mode` is named, the first `head_seconds` are learned, and the rest are that mode's."""

    slices: list[Slice]
    mode: str | None = None
    head_seconds: float | None = None


def related_groups(families: Ints, originals: Ints) -> Ints:
    """Numbers the groups that stay whole in a fold: the families, unless there are too few to hold any out."""
    return np.unique(families if len(set(families)) >= _FEWEST_FAMILIES else originals, return_inverse=True)[1]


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
        self._groups = related_groups(curves.families, self.originals)
        self.folds = folds_of(self._groups, FOLDS, self.rng)
        self.planner = self._planner_for(frame.budget)
        # The longest budget that the runs speak of. Beyond it, a test would only compare the model's guesses.
        self._reach = max(cutoff, _REACH * curves.typical_run)

    def _planner_for(self, budget: float) -> Planner:
        frame, curves = replace(self.frame, budget=budget), self.curves
        credits = frame.credits(curves.strategies, len(curves.problems), self.settings.portfolio_credit)
        return Planner(curves, frame, credits, self.rng)

    def _planner_up_to(self, budget: float) -> Planner:
        return self.planner if budget >= self.frame.budget else self._planner_for(budget)

    def named(self, slices: Steps) -> list[Slice]:
        """Turns the planner's rows and steps into strategies and seconds."""
        return [Slice(self.curves.strategies[row], self.frame.seconds(steps)) for row, steps in slices]

    def learned(self, objective: Objective, seconds: float = np.inf) -> list[Slice]:
        """Returns the planner's slices with their gains, for the budget or else for fewer `seconds`."""
        planner = self._planner_up_to(seconds)
        chosen = planner.plan(objective)
        if objective is Objective.COVERAGE and self.frame.cores == 1:
            # Slices on the whole problem share one parse, unless a slice with a cut comes between them.
            chosen = sorted(chosen, key=lambda part: not self.curves.strategies[part[0]].cut)
        gains = planner.gains(chosen) if chosen else []
        return [Slice(part.strategy, part.seconds, gain) for part, gain in zip(self.named(chosen), gains, strict=True)]

    def learned_seconds(self) -> float:
        """Returns how much of the budget the evidence gives to learned slices. The prover's best mode gets the rest.

        Within the runs' reach, that share grows with the lead in cross-validation, and is whole at the required lead.
        Beyond it the seconds grow with the square root of the budget.
        """
        budget = self.frame.budget
        tested = min(budget, self._reach)
        lead = self.validated_lead(tested) / max(self.settings.required_lead, 1e-9)
        share = min(lead, 2 * lead - _WEAK_LEAD)
        # Behind learned slices a mode cannot choose by the kind of problem, and a weak lead does not make up for that.
        if share <= (0 if self.frame.has_one_kind(self.best_mode()) else _WEAK_LEAD):
            return 0.0
        seconds = np.sqrt(budget * tested) * share
        return self.frame.seconds(
            min(round(min(seconds, budget * (1 - self._insured_share)) / self.frame.grid), self.frame.steps)
        )

    @property
    def _insured_share(self) -> float:
        """The share of the budget that a portfolio keeps, for families unlike the few that have trained."""
        if not self.frame.modes or all(len(i.slices) <= 1 or i.is_elastic for i in self.frame.modes[self.best_mode()]):
            return 0.0
        sizes = np.bincount(self._groups)
        return min(self.settings.insurance * float(np.linalg.norm(sizes) / sizes.sum()), _MOST_INSURED)

    def insured(self, slices: list[Slice], seconds: float) -> list[Slice]:
        """Shrinks slices that last so many `seconds`, and adds the portfolio's for its share of the whole budget."""
        room = replace(
            self.frame, budget=max(seconds - self._insured_share * self.frame.budget, 0) + self.frame.grid / 2
        )
        if not slices or self._insured_share * self.frame.budget < self.frame.grid / 2:
            return slices
        return replace(self.frame, budget=seconds).as_one_list(self.best_mode(), room.filled(slices))

    def blend(self, objective: Objective) -> Blend:
        """Returns learned slices with their gains, and then those of the prover's best mode."""
        frame = self.frame
        seconds = self.learned_seconds() if frame.modes else frame.budget
        left = frame.seconds(frame.steps) - seconds
        fitting = [name for name, kinds in frame.modes.items() if kinds[0].shortest_budget <= left]
        if left < frame.grid / 2 or (seconds and not fitting):
            return Blend(self.learned(objective))
        if not seconds or not (head := self.learned(objective, seconds)):
            return Blend([])
        mode = self.best_mode() if self.best_mode() in fitting else fitting[0]
        return Blend(frame.as_one_list(mode, head), mode, seconds)

    def left_unsolved(self, schedules: Sequence[tuple[Sequence[Slice], Bools]]) -> Floats:
        """Returns the chance of staying unsolved, by world and problem. Each schedule has a mask of its problems."""
        left = np.ones((self.curves.worlds, len(self.curves.problems)))
        for slices, members in schedules:
            if slices and members.any():
                times, index = np.unique([part.seconds for part in slices], return_inverse=True)
                failure = self.curves.expected_of([part.strategy for part in slices], times)
                left[:, members] = failure[np.arange(len(slices)), index].prod(axis=0).reshape(left.shape)[:, members]
        return left

    def _mode_unsolved(self, mode: str, budget: float) -> Floats:
        """The mode's slices are not rounded to the frame's grid, since the prover does not round them."""
        frame = replace(self.frame, budget=budget, grid=min(self.frame.grid, _MODE_GRID))
        kinds = (incumbent for incumbent in frame.modes[mode] if incumbent.slices)
        problems = self.curves.problems
        return self.left_unsolved([(frame.fitted(i), np.isin(problems, i.problems)) for i in kinds])

    @cached_property
    def _best_mode(self) -> str:
        unsolved = {mode: self._mode_unsolved(mode, min(self.frame.budget, self._reach)) for mode in self.frame.modes}
        usual = next(iter(unsolved))
        best = min(unsolved, key=lambda mode: unsolved[mode].sum())
        return best if self._lead(unsolved[usual], unsolved[best]) > 1 else usual

    def best_mode(self) -> str:
        """Returns the prover's best mode. The usual one stays, unless another leads it by a standard error."""
        return self._best_mode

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
        return self._lead(self._mode_unsolved(self.best_mode(), self.frame.budget), ours) > self.settings.required_lead

    def cross_validated(self, budget: float) -> Floats:
        """Returns the chances of staying unsolved, by world and problem, under schedules chosen without their fold."""
        planner, folds = self._planner_up_to(budget), self.folds
        chosen = {fold: self.named(list(chain(*planner.most_solved(folds != fold)))) for fold in np.unique(folds)}
        return self.left_unsolved([(slices, folds == fold) for fold, slices in chosen.items()])

    def validated_lead(self, budget: float) -> float:
        """Returns the lead of learned schedules over the prover's best mode in cross-validation, in standard errors."""
        return self._lead(self._mode_unsolved(self.best_mode(), budget), self.cross_validated(budget))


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
    return StaticLearner(table, frame, frame.budget, seed, model, settings).blend(objective).slices
