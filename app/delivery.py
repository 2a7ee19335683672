"""A campaign's static schedule for an aim: from the store, or else built and checked."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from app.store.campaigns import Campaign
from optimizer.errors import InputError
from optimizer.values import Aim, Objective, Schedule, Slice, Strategy

_ANYTIME_BUDGETS = 16  # of the campaign's: how far an anytime schedule goes unless it is told
# Schedules are built for these times a power of ten, and stretched to the budgets between them.
_ROUND_BUDGETS = (1, 1.2, 1.5, 1.8, 2, 2.5, 3, 3.6, 4, 4.5, 5, 6, 7, 8, 9, 10)


@dataclass(frozen=True)
class Delivery:
    schedule: Schedule
    learned: bool  # else it is the schedule that the campaign started from
    soundness: dict[str, Any]
    per_problem: bool = False
    longest_limits: Mapping[str, float] = field(default_factory=dict)  # at which each strategy was measured
    mode: str | None = None  # the prover's own, if training has not beaten it at this budget
    head_budget: float | None = None  # of the shorter schedule that runs before that mode's slices
    recorded: dict[str, int] | None = None  # for an import with gaps
    checked: bool = False  # false if it had no controls: the files were gone, or an earlier release stored it

    @classmethod
    def of(cls, document: dict[str, Any]) -> "Delivery":
        schedule = document["schedule"]
        slices = tuple(
            Slice(**{**part, "strategy": Strategy(part["strategy"]["name"], part["strategy"]["options"])})
            for part in schedule["slices"]
        )
        return cls(
            **{"mode": schedule.get("portfolio"), **document, "schedule": Schedule(**{**schedule, "slices": slices})}
        )

    def document(self) -> dict[str, Any]:
        return asdict(self)

    def scaled(self, budget: float, grid: float, slowness: float = 1.0) -> "Delivery":
        if budget == self.schedule.budget:
            return self
        from optimizer.scheduling.frame import Frame

        slices = tuple(
            replace(part, extrapolated=part.seconds / slowness > self.longest_limits.get(part.strategy.name, 0) + 1e-6)
            for part in Frame(budget, grid, cores=self.schedule.cores).filled(self.schedule.slices)
        )
        return replace(self, schedule=replace(self.schedule, budget=budget, slices=slices))


def check_budget(budget: float, shortest: float) -> None:
    if budget < shortest:
        raise InputError(f"--budget {budget:g}s: this prover needs at least {shortest:g}s")


def aim_of(
    campaign: Campaign,
    budget: float | None = None,
    cores: int = 1,
    objective: Objective = Objective.COVERAGE,
    slowness: float = 1.0,
) -> Aim:
    budget = budget or campaign.settings.budget * (_ANYTIME_BUDGETS if objective is Objective.ANYTIME else 1)
    check_budget(budget, campaign.setup.shortest_budget)
    if not 0.01 <= slowness <= 100:
        raise InputError("--slowness takes a number from 0.01 to 100")
    return Aim(budget, cores, objective, slowness)


def built_aim(campaign: Campaign, aim: Aim) -> Aim:
    """The aim that is built and stored in its place, in the campaign's own time."""
    budget = round(aim.budget / aim.slowness, 6)
    power = 10.0 ** math.floor(math.log10(budget))
    rounded = [round(times * power, 6) for times in _ROUND_BUDGETS] + [campaign.settings.budget]
    below = max(candidate for candidate in rounded if candidate <= budget)
    return Aim(max(below, campaign.setup.shortest_budget), aim.cores, aim.objective)


def has_problem_files(campaign: Campaign) -> bool:
    return any(record.path and os.path.exists(record.path) for record in campaign.training)


def awaits_controls(campaign: Campaign, delivery: Delivery) -> bool:
    return not delivery.checked and has_problem_files(campaign)


def stored_delivery(campaign: Campaign, aim: Aim) -> Delivery | None:
    stored = campaign.stored_schedule(aim.budget, aim.kind)
    return Delivery.of(stored.document) if stored else None


def deliver(campaign: Campaign, aim: Aim | None = None, binary: str | None = None, checked: bool = True) -> Delivery:
    """Unless `checked` is off, each strategy in it has passed the soundness checks."""
    aim = aim or aim_of(campaign)
    built = built_aim(campaign, aim)
    delivery = stored_delivery(campaign, built)
    if not delivery or (checked and awaits_controls(campaign, delivery)):
        from app.building import build_static  # loads the model's libraries
        from app.evidence import Evidence

        delivery = build_static(Evidence(campaign), built, binary, checked)
    return delivery.scaled(aim.budget, campaign.setup.grid, aim.slowness)
