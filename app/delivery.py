"""A campaign's schedule for a budget: from the store, or else built and checked."""

from dataclasses import asdict, dataclass
from typing import Any

from app.store.campaigns import Campaign
from optimizer.errors import InputError
from optimizer.values import Schedule, Slice, Strategy


@dataclass(frozen=True)
class Delivery:
    schedule: Schedule
    learned: bool  # else it is the schedule that the campaign started from
    soundness: dict[str, Any]

    @classmethod
    def of(cls, document: dict[str, Any]) -> "Delivery":
        schedule = document["schedule"]
        slices = tuple(
            Slice(**{**part, "strategy": Strategy(part["strategy"]["name"], part["strategy"]["options"])})
            for part in schedule["slices"]
        )
        return cls(**{**document, "schedule": Schedule(**{**schedule, "slices": slices})})


def check_budget(budget: float, shortest: float) -> None:
    if budget < shortest:
        raise InputError(f"--budget {budget:g}s: this prover needs at least {shortest:g}s")


def stored_delivery(campaign: Campaign, budget: float) -> Delivery | None:
    document = campaign.stored_schedule(budget)
    return Delivery.of(document) if document else None


def deliver(campaign: Campaign, budget: float, binary: str | None = None, checked: bool = True) -> Delivery:
    """Unless `checked` is off, each strategy in it has passed on the bundled problems."""
    check_budget(budget, campaign.setup.shortest_budget)
    if stored := stored_delivery(campaign, budget):
        return stored
    from app.building import build  # loads the model's libraries

    delivery, runs, is_checked = build(campaign, budget, binary, checked)
    if is_checked:
        campaign.store_schedule(budget, runs, asdict(delivery))
    return delivery
