"""Getting a campaign's schedules: from the store if they are up to date, and otherwise by building them."""

from dataclasses import replace
from typing import Any

from slicewise.app.evidence.prover import Binaries
from slicewise.app.schedules.per_problem import PerProblem
from slicewise.app.schedules.stored import (
    BuiltSchedule,
    awaits_controls,
    grid_of,
    selector_kind,
    selector_spec,
    spec_of,
    static_spec,
    stored_schedule,
)
from slicewise.app.store.cache import RANKER, cached
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.values import Objective, ScheduleSpec


def static_schedule(
    campaign: Campaign, spec: ScheduleSpec | None = None, binaries: Binaries = (), checked: bool = True
) -> BuiltSchedule:
    """Returns the schedule for all problems. Unless `checked` is off, its strategies are checked for soundness."""
    spec = spec or spec_of(campaign)
    rounded = static_spec(campaign, spec)
    built = stored_schedule(campaign, rounded)
    if not built or (checked and awaits_controls(campaign, built)):
        from slicewise.app.schedules.build import build_static  # noqa: PLC0415 (leaves the light path)

        built = build_static(campaign, rounded, binaries, checked)
    return built.scaled(spec.budget, grid_of(campaign, spec), spec.slowness)


def cut_schedule(
    campaign: Campaign, spec: ScheduleSpec | None = None, binaries: Binaries = (), checked: bool = True
) -> BuiltSchedule | None:
    """Returns the schedule whose slices may choose their axioms, or None if none of them would."""
    if not campaign.has_cuts:
        return None
    built = static_schedule(campaign, replace(spec or spec_of(campaign), with_cuts=True), binaries, checked)
    return built if built.cuts else None


def ranker_bytes(campaign: Campaign) -> bytes:
    if entry := cached(campaign, RANKER, 0):
        return entry.arrays
    from slicewise.app.evidence.proofs import build_ranker  # noqa: PLC0415 (leaves the light path)

    return build_ranker(campaign)


def stored_selector(campaign: Campaign, spec: ScheduleSpec) -> Any:
    """Returns the cache's row for the selector that serves `spec`, or None if that has not been built."""
    spec = selector_spec(campaign, spec)
    return cached(campaign, selector_kind(spec), spec.budget)


def per_problem(campaign: Campaign, spec: ScheduleSpec, binaries: Binaries = ()) -> PerProblem | None:
    """Returns None where the static schedule is the one to use."""
    if spec.objective is not Objective.COVERAGE:
        return None
    if entry := stored_selector(campaign, spec):
        return PerProblem.of(entry.document, entry.budget, entry.arrays)
    from slicewise.app.schedules.build_per_problem import build_auto  # noqa: PLC0415 (leaves the light path)

    return build_auto(campaign, selector_spec(campaign, spec), binaries)


def is_ready(campaign: Campaign, spec: ScheduleSpec, static: bool) -> bool:
    """Whether `prove` has nothing to build. `static` is its option of that name."""
    if campaign.has_cuts and not static:
        built = stored_schedule(campaign, replace(static_spec(campaign, spec), with_cuts=True))
        if not built or built.cuts:
            return bool(built)
    selector = None if static else stored_selector(campaign, spec)
    if selector and selector.arrays:
        return True
    settled = static or selector or not campaign.database.writable
    return bool(settled and stored_schedule(campaign, static_spec(campaign, spec)))
