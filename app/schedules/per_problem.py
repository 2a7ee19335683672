"""The schedule for one problem: `auto`, from a stored selector or else the static schedule."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from slicewise.app.schedules.cache import BuiltSchedule, deliver
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Objective, Schedule, ScheduleSpec, Slice, Strategy

if TYPE_CHECKING:
    from slicewise.optimizer.selection.auto.selector import Selector

_BUDGET_RATIO = 4  # one selector serves the budgets within half of this, either way

Features = Mapping[str, float | None]


@dataclass(frozen=True)
class Chooser:
    selector: "Selector"
    strategies: Sequence[Strategy]
    longest_limits: Sequence[float]
    soundness: dict[str, Any]

    @classmethod
    def of(cls, document: dict[str, Any], arrays: bytes | None) -> "Chooser | None":
        """None stands for a finding that choosing by the problem gains nothing."""
        if arrays is None:
            return None
        from slicewise.optimizer.selection.auto.selector import Selector

        strategies = [Strategy(entry["name"], entry["options"]) for entry in document["strategies"]]
        return cls(Selector.from_bytes(arrays), strategies, document["longest_limits"], document["soundness"])

    def deliver(self, campaign: Campaign, features: Features, spec: ScheduleSpec) -> BuiltSchedule:
        import numpy as np

        from slicewise.optimizer.scheduling.frame import Frame

        frame = Frame(spec.budget, campaign.setup.grid, cores=spec.cores)
        own_time = Frame(spec.budget / spec.slowness, frame.grid / spec.slowness, cores=spec.cores)
        chosen = self.selector.schedule(
            np.array([features[name] for name in campaign.setup.feature_names], float), own_time
        )
        slices = tuple(
            Slice(
                self.strategies[row],
                seconds := frame.seconds(steps),
                None,
                seconds / spec.slowness > self.longest_limits[row] + 1e-6,
            )
            for row, steps in chosen
        )
        return BuiltSchedule(
            Schedule(spec.budget, slices, cores=spec.cores), True, self.soundness, per_problem=True, checked=True
        )


def selector_kind(cores: int) -> str:
    return f"selector on {cores}"


def selector_spec(campaign: Campaign, spec: ScheduleSpec) -> ScheduleSpec:
    own = campaign.settings.budget
    rung = own * _BUDGET_RATIO ** round(math.log(spec.budget / spec.slowness / own, _BUDGET_RATIO))
    return ScheduleSpec(max(round(rung, 6), campaign.setup.shortest_budget), spec.cores)


def chooser_for(campaign: Campaign, spec: ScheduleSpec, binary: str | None = None) -> Chooser | None:
    spec = selector_spec(campaign, spec)
    if stored := campaign.stored_schedule(spec.budget, selector_kind(spec.cores)):
        return Chooser.of(stored.document, stored.arrays)
    from slicewise.app.evidence.runs import Evidence
    from slicewise.app.schedules.build_per_problem import build_chooser  # loads the model's libraries

    return build_chooser(Evidence(campaign), spec, binary)


def might_choose(campaign: Campaign, spec: ScheduleSpec) -> bool:
    """False if it is known that choosing by the problem gains nothing."""
    spec = selector_spec(campaign, spec)
    stored = campaign.stored_schedule(spec.budget, selector_kind(spec.cores))
    return stored is None or stored.arrays is not None


def can_choose(campaign: Campaign, features: Features, spec: ScheduleSpec) -> bool:
    """An import may have features that Slicewise does not compute."""
    if spec.objective is not Objective.COVERAGE:
        raise InputError(f"the objective {spec.objective} is for static schedules; leave it or the problem out")
    return features.keys() >= set(campaign.setup.feature_names)


def schedule_for_problem(
    campaign: Campaign, features: Features, spec: ScheduleSpec, binary: str | None = None
) -> BuiltSchedule:
    chooser = chooser_for(campaign, spec, binary) if can_choose(campaign, features, spec) else None
    return chooser.deliver(campaign, features, spec) if chooser else deliver(campaign, spec, binary)
