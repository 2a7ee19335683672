"""A campaign's `auto`: an opening that all problems share, and then slices that are chosen for the problem."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from slicewise.app.schedules.stored import BuiltSchedule, grid_of, parsing_within
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Objective, ScheduleSpec, Slice

if TYPE_CHECKING:
    from slicewise.optimizer.selection.auto.selector import Selector

Features = Mapping[str, float | None]


@dataclass(frozen=True)
class PerProblem:
    """The stored form of `auto`. The opening needs no heavy library, so `prove` runs it before it loads any."""

    stored: BuiltSchedule  # the opening. Its `longest_limits` lists the strategies of the selector's rows, in order
    budget: float  # that it was learned for
    arrays: bytes  # of the selector

    @classmethod
    def of(cls, document: dict[str, Any], budget: float, arrays: bytes | None) -> "PerProblem | None":
        """Reads an entry of the cache. One without arrays records that choosing by the problem gains nothing."""
        return cls(BuiltSchedule.of(document), budget, arrays) if arrays else None

    @cached_property
    def selector(self) -> "Selector":
        from slicewise.optimizer.selection.auto.selector import Selector  # noqa: PLC0415 (leaves the light path)

        return Selector.from_bytes(self.arrays)

    def opening(self, campaign: Campaign, spec: ScheduleSpec) -> BuiltSchedule:
        """Returns the opening, with the same share of the budget that it had in training. It may have no slices."""
        grid = grid_of(campaign, spec)
        steps = int(self.stored.schedule.budget * spec.budget / self.budget / grid + 1e-6)
        steps = min(steps, int(spec.budget / grid + 1e-6) - 1)  # the problem's own slices get at least one
        if not (steps and self.stored.schedule.slices):
            return self.stored.with_slices(0, [], spec.slowness)
        return self.stored.scaled(round(steps * grid, 6), grid, spec.slowness)

    def own_slices(self, campaign: Campaign, features: Features, spec: ScheduleSpec) -> BuiltSchedule:
        """Returns the schedule for the time after the opening, for a problem that the opening has not solved."""
        strategies = list(self.stored.longest_limits)
        opening = self.opening(campaign, spec).schedule
        left = round(spec.budget - opening.budget, 6)
        grid = grid_of(campaign, spec)
        # The selector works in the seconds of the machine that trained.
        failed = [(strategies.index(part.strategy), part.seconds / spec.slowness) for part in opening.slices]
        failed = [
            (row, seconds) for row, seconds in failed if row < self.selector.time.shape[1]
        ]  # not the prover's own
        values = [features[name] for name in campaign.setup.feature_names]
        parsing = parsing_within(left, self.stored.parsing * spec.slowness, grid)  # these slices are started anew
        searching = (left - parsing) / spec.slowness
        chosen = self.selector.schedule(values, failed, searching, grid / spec.slowness, spec.cores)
        slices = [Slice(strategies[row], round(steps * grid, 6)) for row, steps in chosen]
        return replace(self.stored, parsing=parsing).with_slices(left, slices, spec.slowness)

    def whole(self, campaign: Campaign, features: Features, spec: ScheduleSpec) -> BuiltSchedule:
        """Returns the opening and the problem's own slices as one schedule."""
        parts = self.opening(campaign, spec), self.own_slices(campaign, features, spec)
        slices = [s for part in parts for s in part.schedule.slices]
        parsing = round(sum(part.parsing for part in parts if part.schedule.slices), 6)
        return replace(self.stored, parsing=parsing).with_slices(spec.budget, slices, spec.slowness)


def can_choose(campaign: Campaign, features: Features, spec: ScheduleSpec) -> bool:
    """Whether these are the campaign's features. An import may have some that Slicewise does not compute."""
    if spec.objective is not Objective.COVERAGE:
        raise InputError(f"the objective {spec.objective} is for static schedules; leave it or the problem out")
    return features.keys() >= set(campaign.setup.feature_names)
