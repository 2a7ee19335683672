"""The JSON documents that describe campaigns and schedules."""

from dataclasses import asdict
from typing import Any

from app.delivery import Delivery, stored_delivery
from app.store.campaigns import Campaign


def overview(campaign: Campaign) -> dict[str, Any]:
    settings = campaign.settings
    if campaign.database.is_driven(campaign.id):
        state = "running"
    else:
        state = "finished" if campaign.finished else "interrupted"
    return {
        "name": campaign.name,
        "state": state,
        "prover": settings.prover or ("replay" if settings.replay else "import"),
        "goal": settings.goal,
        "budget": settings.budget,
        "train_time": settings.train_time,
        **asdict(campaign.totals()),
        "check_seconds": campaign.check_seconds(),
    }


def delivered(delivery: Delivery) -> dict[str, Any]:
    schedule = delivery.schedule
    slices = [{**vars(part), "strategy": part.strategy.name} for part in schedule.slices]
    return {
        "schedule": {
            "budget": schedule.budget,
            "slices": slices,
            "learned": delivery.learned,
            "portfolio": schedule.portfolio,
        },
        "soundness": delivery.soundness,
    }


def details(campaign: Campaign) -> dict[str, Any]:
    from app.store.runs import first_failures

    delivery = stored_delivery(campaign, campaign.settings.budget)
    return {
        **overview(campaign),
        "settings": asdict(campaign.settings),
        "training_problems": len(campaign.training),
        "held_out": [problem.path or problem.name for problem in campaign.problems if problem.held_out],
        "notes": campaign.setup.notes,
        "refused": [
            {"problem": campaign.problems[index].name, "message": text} for index, text in campaign.refusals().items()
        ],
        "first_failures": first_failures(campaign),
        **(delivered(delivery) if delivery else {}),
        "evaluation": campaign.evaluation(),
    }
