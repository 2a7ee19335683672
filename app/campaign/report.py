"""The JSON documents that describe campaigns and schedules."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from slicewise.app.schedules.stored import BuiltSchedule, stored_schedule
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.checks import load_refusals
from slicewise.app.store.listing import first_failures
from slicewise.app.store.orders import Wanted
from slicewise.app.store.records import ModeListing
from slicewise.app.store.settings import ProverChoice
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
    """Returns a campaign's entry in the list of campaigns."""
    settings, choice = campaign.settings, campaign.prover.choice
    return {
        "name": campaign.name,
        "state": state_of(campaign),
        "error": campaign.error,
        "prover": choice.prover if choice else "replay" if settings.replay else "import",
        "goal": settings.goal,
        "budget": settings.budget,
        "method": settings.method,
        "train_time": settings.train_time + campaign.extension,
        **asdict(campaign.totals()),
        "check_seconds": campaign.current("check_seconds"),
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


def schedule_document(built: BuiltSchedule) -> dict[str, Any]:
    schedule = built.schedule
    facts = ("learned", "per_problem", "mode", "head_budget", "parsing", "checked", "recorded")
    document = vars(schedule) | {"slices": _slices(schedule)} | {name: getattr(built, name) for name in facts}
    return {"schedule": document, "soundness": built.soundness}


def changed_slices(listings: Sequence[ModeListing]) -> list[dict[str, object]]:
    """Lists the slices of the prover's own modes that lose settings in the campaign's space."""
    changed = {(listing.name, part.line): part.lost for listing in listings for part in listing.slices if part.lost}
    return [{"mode": mode, "slice": line, "without": lost} for (mode, line), lost in changed.items()]


def details(campaign: Campaign) -> dict[str, Any]:
    """Returns all that `status NAME` shows. It builds nothing, so it has the schedule only if that is stored."""
    built = stored_schedule(campaign, ScheduleSpec(campaign.settings.budget))
    choice = asdict(campaign.prover.choice) if campaign.prover.choice else asdict(ProverChoice("")) | {"prover": None}
    refusals = load_refusals(campaign, campaign.prover.name)
    return {
        **overview(campaign),
        "settings": asdict(campaign.settings) | choice,
        "training_problems": len(campaign.training),
        "held_out": [problem.path or problem.name for problem in campaign.held_out],
        "notes": campaign.setup.notes,
        "changed_slices": changed_slices(campaign.listings),
        "refused": [{"problem": campaign.training[column].name, "message": text} for column, text in refusals.items()],
        "first_failures": first_failures(campaign),
        **(schedule_document(built) if built else {}),
        "growth": campaign.growth(),
        "evaluation": campaign.current("evaluation"),
    }
