"""A campaign's static schedule for an aim: from the store, or else built and checked."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Objective, Schedule, ScheduleSpec, Slice, Strategy

_ANYTIME_BUDGETS = 16  # of the campaign's: how far an anytime schedule goes unless it is told
# Schedules are built for these times a power of ten, and stretched to the budgets between them.
_ROUND_BUDGETS = (1, 1.2, 1.5, 1.8, 2, 2.5, 3, 3.6, 4, 4.5, 5, 6, 7, 8, 9, 10)


@dataclass(frozen=True)
class BuiltSchedule:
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
    def of(cls, document: dict[str, Any]) -> "BuiltSchedule":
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

    def scaled(self, budget: float, grid: float, slowness: float = 1.0) -> "BuiltSchedule":
        if budget == self.schedule.budget:
            return self
        from slicewise.optimizer.scheduling.frame import Frame

        slices = tuple(
            replace(part, extrapolated=part.seconds / slowness > self.longest_limits.get(part.strategy.name, 0) + 1e-6)
            for part in Frame(budget, grid, cores=self.schedule.cores).filled(self.schedule.slices)
        )
        return replace(self, schedule=replace(self.schedule, budget=budget, slices=slices))


def check_budget(budget: float, shortest: float) -> None:
    if budget < shortest:
        raise InputError(f"--budget {budget:g}s: this prover needs at least {shortest:g}s")


def spec_of(
    campaign: Campaign,
    budget: float | None = None,
    cores: int = 1,
    objective: Objective = Objective.COVERAGE,
    slowness: float = 1.0,
) -> ScheduleSpec:
    budget = budget or campaign.settings.budget * (_ANYTIME_BUDGETS if objective is Objective.ANYTIME else 1)
    check_budget(budget, campaign.setup.shortest_budget)
    if not 0.01 <= slowness <= 100:
        raise InputError("--slowness takes a number from 0.01 to 100")
    return ScheduleSpec(budget, cores, objective, slowness)


def stored_spec(campaign: Campaign, spec: ScheduleSpec) -> ScheduleSpec:
    """The aim that is built and stored in its place, in the campaign's own time."""
    budget = round(spec.budget / spec.slowness, 6)
    power = 10.0 ** math.floor(math.log10(budget))
    rounded = [round(times * power, 6) for times in _ROUND_BUDGETS] + [campaign.settings.budget]
    below = max(candidate for candidate in rounded if candidate <= budget)
    return ScheduleSpec(max(below, campaign.setup.shortest_budget), spec.cores, spec.objective)


def has_problem_files(campaign: Campaign) -> bool:
    return any(record.path and os.path.exists(record.path) for record in campaign.training)


def awaits_controls(campaign: Campaign, delivery: BuiltSchedule) -> bool:
    return not delivery.checked and has_problem_files(campaign)


def stored_schedule(campaign: Campaign, spec: ScheduleSpec) -> BuiltSchedule | None:
    stored = campaign.stored_schedule(spec.budget, spec.kind)
    return BuiltSchedule.of(stored.document) if stored else None


def deliver(
    campaign: Campaign, spec: ScheduleSpec | None = None, binary: str | None = None, checked: bool = True
) -> BuiltSchedule:
    """Unless `checked` is off, each strategy in it has passed the soundness checks."""
    spec = spec or spec_of(campaign)
    built = stored_spec(campaign, spec)
    delivery = stored_schedule(campaign, built)
    if not delivery or (checked and awaits_controls(campaign, delivery)):
        from slicewise.app.evidence.runs import Evidence
        from slicewise.app.schedules.build import build_static  # loads the model's libraries

        delivery = build_static(Evidence(campaign), built, binary, checked)
    return delivery.scaled(spec.budget, campaign.setup.grid, spec.slowness)
