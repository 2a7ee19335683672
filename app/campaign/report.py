"""The JSON documents that describe campaigns and schedules."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from slicewise.app.evidence.prover import Binaries, present_provers
from slicewise.app.schedules.export import PLACEHOLDER
from slicewise.app.schedules.stored import BuiltSchedule, stored_schedule
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.checks import load_refusals, refused_by_all
from slicewise.app.store.listing import first_failures, seconds_by_prover
from slicewise.app.store.orders import Wanted
from slicewise.app.store.records import ModeListing
from slicewise.app.store.settings import ProverChoice
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Branch, Cut, Schedule, ScheduleSpec, Slice, places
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
    settings = campaign.settings
    provers = [prover.choice.prover for prover in campaign.provers if prover.choice]
    return {
        "name": campaign.name,
        "state": state_of(campaign),
        "error": campaign.error,
        "prover": "+".join(provers) or ("replay" if settings.replay else "import"),
        "provers": [prover.name for prover in campaign.provers if prover.choice],
        "goal": settings.goal,
        "budget": settings.budget,
        "method": settings.method,
        "train_time": settings.train_time + campaign.extension,
        **asdict(campaign.totals()),
        "check_seconds": campaign.current("check_seconds"),
    }


def _slices(campaign: Campaign, schedule: Schedule, binaries: Binaries) -> list[dict[str, Any]]:
    try:
        provers = present_provers(campaign, binaries)
    except InputError:  # the runs are recorded ones, or a binary has gone
        provers = {}

    def entry(part: Slice, start: float, core: int) -> dict[str, Any]:
        strategy, cut, command = part.strategy.uncut, part.strategy.cut, None
        if prover := provers.get(strategy.prover):
            command = prover.with_problem(prover.for_seconds(prover.command(strategy), part.seconds), PLACEHOLDER)
        names = {"strategy": strategy.name, "prover": strategy.prover or None, "command": command}
        return {**vars(part), **names, "cut": cut and cut._asdict(), "axioms": None, "start": start, "core": core}

    placed = zip(schedule.slices, places([part.seconds for part in schedule.slices], schedule.cores), strict=True)
    return [entry(part, *place) for part, place in placed]


def rule_document(campaign: Campaign, rule: Branch | Schedule, binaries: Binaries = ()) -> dict[str, Any]:
    if isinstance(rule, Schedule):
        return {"slices": _slices(campaign, rule, binaries)}
    sides = {side: rule_document(campaign, getattr(rule, side), binaries) for side in ("at_most", "above")}
    return {"count": COUNTS[rule.feature], "threshold": rule.threshold, **sides}


def schedule_document(campaign: Campaign, built: BuiltSchedule, binaries: Binaries = ()) -> dict[str, Any]:
    facts = ("learned", "per_problem", "mode", "head_budget", "parsing", "checked", "recorded")
    document = vars(built.schedule) | {"slices": _slices(campaign, built.schedule, binaries)}
    return {"schedule": document | {name: getattr(built, name) for name in facts}, "soundness": built.soundness}


def cuts_document(campaign: Campaign, built: BuiltSchedule | None, binaries: Binaries = ()) -> dict[str, Any]:
    """Returns the key that describes the schedule whose slices choose their axioms."""
    return {"chosen_axioms": schedule_document(campaign, built, binaries)["schedule"] if built and built.cuts else None}


def with_axiom_names(document: dict[str, Any], names: Mapping[Cut, list[str]]) -> dict[str, Any]:
    """Adds to each slice of a `cuts_document` the axioms that it keeps of one problem, or None if it keeps all."""
    for part in document["chosen_axioms"]["slices"]:
        part["axioms"] = names.get(Cut(**part["cut"])) if part["cut"] else None
    return document


def changed_slices(listings: Sequence[ModeListing]) -> list[dict[str, object]]:
    """Lists the slices of the prover's own modes that lose settings in the campaign's space."""
    changed = {(listing.name, part.line): part.lost for listing in listings for part in listing.slices if part.lost}
    return [{"mode": mode, "slice": line, "without": lost} for (mode, line), lost in changed.items()]


def details(campaign: Campaign) -> dict[str, Any]:
    """Returns all that `status NAME` shows. It builds nothing, so it has the schedule only if that is stored."""
    built = stored_schedule(campaign, ScheduleSpec(campaign.settings.budget))
    prover = campaign.only_prover
    choice = asdict(prover.choice) if prover and prover.choice else asdict(ProverChoice("")) | {"prover": None}
    refusals, seconds = refused_by_all(campaign), seconds_by_prover(campaign)
    by_prover = {
        p.name: asdict(p.choice) | {"prover_seconds": seconds[p.name], "refused": len(load_refusals(campaign, p.name))}
        for p in campaign.provers
        if p.choice
    }
    return {
        **overview(campaign),
        "settings": asdict(campaign.settings) | choice,
        "by_prover": by_prover,
        "training_problems": len(campaign.training),
        "held_out": [problem.path or problem.name for problem in campaign.held_out],
        "notes": campaign.setup.notes,
        "changed_slices": changed_slices(campaign.listings),
        "refused": [{"problem": campaign.training[column].name, "message": text} for column, text in refusals.items()],
        "first_failures": first_failures(campaign),
        **(schedule_document(campaign, built) if built else {}),
        **cuts_document(campaign, stored_schedule(campaign, ScheduleSpec(campaign.settings.budget, with_cuts=True))),
        "growth": campaign.growth(),
        "evaluation": campaign.current("evaluation"),
    }
