"""The JSON documents that describe campaigns and schedules."""

from dataclasses import asdict
from typing import Any

from slicewise.app.schedules.cache import BuiltSchedule, stored_schedule
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.orders import Wanted
from slicewise.optimizer.values import Branch, Schedule, ScheduleSpec, places
from slicewise.prover_runner.scripts.awk_features import COUNTS


def state_of(campaign: Campaign) -> str:
    if campaign.database.is_driven(campaign.id):
        return "running"
    if campaign.finished and not campaign.extension:
        return "finished"
    states: dict[str | None, str] = {Wanted.PAUSE: "paused", Wanted.TRAINING: "queued"}
    return "failed" if campaign.error else states.get(campaign.wanted, "interrupted")


def overview(campaign: Campaign) -> dict[str, Any]:
    settings = campaign.settings
    return {
        "name": campaign.name,
        "state": state_of(campaign),
        "error": campaign.error,
        "prover": settings.prover or ("replay" if settings.replay else "import"),
        "goal": settings.goal,
        "budget": settings.budget,
        "method": settings.method,
        "train_time": settings.train_time + campaign.extension,
        **asdict(campaign.totals()),
        "check_seconds": campaign.check_seconds(),
    }


def _slices(schedule: Schedule) -> list[dict[str, Any]]:
    placed = zip(schedule.slices, places([part.seconds for part in schedule.slices], schedule.cores), strict=True)
    return [
        {**vars(part), "strategy": part.strategy.name, "start": start, "core": core} for part, (start, core) in placed
    ]


def rule_document(rule: Branch | Schedule) -> dict[str, Any]:
    if isinstance(rule, Schedule):
        return {"slices": _slices(rule)}
    sides = {"at_most": rule_document(rule.at_most), "above": rule_document(rule.above)}
    return {"count": COUNTS[rule.feature], "threshold": rule.threshold, **sides}


def schedule_document(delivery: BuiltSchedule) -> dict[str, Any]:
    schedule = delivery.schedule
    return {
        "schedule": {
            "budget": schedule.budget,
            "slices": _slices(schedule),
            "learned": delivery.learned,
            "portfolio": schedule.portfolio,
            "cores": schedule.cores,
            "per_problem": delivery.per_problem,
            "mode": delivery.mode,
            "head_budget": delivery.head_budget,
            "checked": delivery.checked,
            "recorded": delivery.recorded,
        },
        "soundness": delivery.soundness,
    }


def details(campaign: Campaign) -> dict[str, Any]:
    from slicewise.app.campaign.starters import changed_slices
    from slicewise.app.store.runs import first_failures

    delivery = stored_schedule(campaign, ScheduleSpec(campaign.settings.budget))
    return {
        **overview(campaign),
        "settings": asdict(campaign.settings),
        "training_problems": len(campaign.training),
        "held_out": [problem.path or problem.name for problem in campaign.problems if problem.held_out],
        "notes": campaign.setup.notes,
        "changed_slices": changed_slices(campaign.listings),
        "refused": [
            {"problem": campaign.problems[index].name, "message": text} for index, text in campaign.refusals().items()
        ],
        "first_failures": first_failures(campaign),
        **(schedule_document(delivery) if delivery else {}),
        "evaluation": campaign.evaluation(),
    }
