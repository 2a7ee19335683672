"""The schedule for one problem: `auto`, from a stored selector or else the static schedule."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from app.delivery import Delivery, deliver
from app.store.campaigns import Campaign
from optimizer.errors import InputError
from optimizer.values import Aim, Objective, Schedule, Slice, Strategy

if TYPE_CHECKING:
    from optimizer.selection.selector import Selector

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
        from optimizer.selection.selector import Selector

        strategies = [Strategy(entry["name"], entry["options"]) for entry in document["strategies"]]
        return cls(Selector.from_bytes(arrays), strategies, document["longest_limits"], document["soundness"])

    def deliver(self, campaign: Campaign, features: Features, aim: Aim) -> Delivery:
        import numpy as np

        from optimizer.scheduling.frame import Frame

        frame = Frame(aim.budget, campaign.setup.grid, cores=aim.cores)
        own_time = Frame(aim.budget / aim.slowness, frame.grid / aim.slowness, cores=aim.cores)
        chosen = self.selector.schedule(
            np.array([features[name] for name in campaign.setup.feature_names], float), own_time
        )
        slices = tuple(
            Slice(
                self.strategies[row],
                seconds := frame.seconds(steps),
                None,
                seconds / aim.slowness > self.longest_limits[row] + 1e-6,
            )
            for row, steps in chosen
        )
        return Delivery(
            Schedule(aim.budget, slices, cores=aim.cores), True, self.soundness, per_problem=True, checked=True
        )


def selector_kind(cores: int) -> str:
    return f"selector on {cores}"


def selector_aim(campaign: Campaign, aim: Aim) -> Aim:
    own = campaign.settings.budget
    rung = own * _BUDGET_RATIO ** round(math.log(aim.budget / aim.slowness / own, _BUDGET_RATIO))
    return Aim(max(round(rung, 6), campaign.setup.shortest_budget), aim.cores)


def chooser_for(campaign: Campaign, aim: Aim, binary: str | None = None) -> Chooser | None:
    aim = selector_aim(campaign, aim)
    if stored := campaign.stored_schedule(aim.budget, selector_kind(aim.cores)):
        return Chooser.of(stored.document, stored.arrays)
    from app.evidence import Evidence
    from app.specialising import build_chooser  # loads the model's libraries

    return build_chooser(Evidence(campaign), aim, binary)


def might_choose(campaign: Campaign, aim: Aim) -> bool:
    """False if it is known that choosing by the problem gains nothing."""
    aim = selector_aim(campaign, aim)
    stored = campaign.stored_schedule(aim.budget, selector_kind(aim.cores))
    return stored is None or stored.arrays is not None


def can_choose(campaign: Campaign, features: Features, aim: Aim) -> bool:
    """An import may have features that Slicewise does not compute."""
    if aim.objective is not Objective.COVERAGE:
        raise InputError(f"the objective {aim.objective} is for static schedules; leave it or the problem out")
    return features.keys() >= set(campaign.setup.feature_names)


def deliver_for(campaign: Campaign, features: Features, aim: Aim, binary: str | None = None) -> Delivery:
    chooser = chooser_for(campaign, aim, binary) if can_choose(campaign, features, aim) else None
    return chooser.deliver(campaign, features, aim) if chooser else deliver(campaign, aim, binary)
