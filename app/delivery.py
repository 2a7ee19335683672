"""A campaign's static schedule for an aim: from the store, or else built and checked."""

from dataclasses import asdict, dataclass
from typing import Any

from app.store.campaigns import Campaign
from optimizer.errors import InputError
from optimizer.values import Aim, Objective, Schedule, Slice, Strategy

_ANYTIME_BUDGETS = 16  # of the campaign's: how far an anytime schedule goes unless it is told


@dataclass(frozen=True)
class Delivery:
    schedule: Schedule
    learned: bool  # else it is the schedule that the campaign started from
    soundness: dict[str, Any]
    per_problem: bool = False

    @classmethod
    def of(cls, document: dict[str, Any]) -> "Delivery":
        schedule = document["schedule"]
        slices = tuple(
            Slice(**{**part, "strategy": Strategy(part["strategy"]["name"], part["strategy"]["options"])})
            for part in schedule["slices"]
        )
        return cls(**{**document, "schedule": Schedule(**{**schedule, "slices": slices})})

    def document(self) -> dict[str, Any]:
        return asdict(self)


def check_budget(budget: float, shortest: float) -> None:
    if budget < shortest:
        raise InputError(f"--budget {budget:g}s: this prover needs at least {shortest:g}s")


def aim_of(
    campaign: Campaign, budget: float | None = None, cores: int = 1, objective: Objective = Objective.COVERAGE
) -> Aim:
    budget = budget or campaign.settings.budget * (_ANYTIME_BUDGETS if objective is Objective.ANYTIME else 1)
    check_budget(budget, campaign.setup.shortest_budget)
    return Aim(budget, cores, objective)


def stored_delivery(campaign: Campaign, aim: Aim) -> Delivery | None:
    stored = campaign.stored_schedule(aim.budget, aim.kind)
    return Delivery.of(stored.document) if stored else None


def deliver(campaign: Campaign, aim: Aim | None = None, binary: str | None = None, checked: bool = True) -> Delivery:
    """Unless `checked` is off, each strategy in it has passed on the bundled problems."""
    aim = aim or aim_of(campaign)
    if stored := stored_delivery(campaign, aim):
        return stored
    from app.building import build_static  # loads the model's libraries
    from app.evidence import Evidence

    return build_static(Evidence(campaign), aim, binary, checked)
