"""Building what is delivered, from a campaign's runs."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from slicewise.app.evidence import modes
from slicewise.app.evidence.checks import SoundnessChecker
from slicewise.app.evidence.prover import prover_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.schedules.cache import BuiltSchedule, has_problem_files, stored_schedule, stored_spec
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError, NoScheduleError
from slicewise.optimizer.model.base import has_solves
from slicewise.optimizer.runs.table import Cell
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.static import StaticLearner
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Schedule, ScheduleSpec, Slice, Strategy, places
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.processes.cores import core_count

Built = TypeVar("Built")
_RUNG = 4  # the ratio of the budgets whose schedules build on one another


def learner_for(evidence: Evidence, spec: ScheduleSpec) -> StaticLearner | None:
    """None if nothing was solved within the budget."""
    settings, frame = evidence.campaign.settings, replace(evidence.frame(spec.budget), cores=spec.cores)
    if not has_solves(evidence.table, spec.budget):
        return None
    return StaticLearner(
        evidence.table, frame, settings.budget, settings.seed, Method.parse(settings.method).options.model
    )


def marked(evidence: Evidence, slices: Iterable[Slice]) -> tuple[Slice, ...]:
    longest = evidence.table.longest_limit
    return tuple(replace(part, extrapolated=part.seconds > longest(part.strategy) + 1e-6) for part in slices)


def nothing_solved(evidence: Evidence, budget: float) -> NoScheduleError:
    name = evidence.campaign.name
    return NoScheduleError(f"no trusted strategy of campaign {name} has solved a problem within {budget:g}s")


def _recorded(evidence: Evidence, slices: Iterable[Slice]) -> dict[str, int] | None:
    """For recorded runs with gaps: how much of what the slices are expected to solve is on record."""
    table = evidence.table
    if evidence.campaign.settings.can_train or not (unknown := int((table.state == Cell.UNKNOWN).sum())):
        return None
    rows, seconds = zip(*((table.row(part.strategy), part.seconds) for part in slices), strict=True)
    solved = (table.state[list(rows)] == Cell.SOLVED) & (table.time[list(rows)] <= np.array(seconds, "f")[:, None])
    return {"unknown_cells": unknown, "solved": int(solved.any(axis=0).sum()), "problems": len(table.features)}


def _delivery(evidence: Evidence, schedule: Schedule, learned: bool, **more: Any) -> BuiltSchedule:
    schedule = replace(schedule, slices=marked(evidence, schedule.slices))
    limits = {strategy.name: evidence.table.longest_limit(strategy) for strategy in schedule.strategies}
    recorded = _recorded(evidence, schedule.slices)
    return BuiltSchedule(schedule, learned, evidence.soundness(), longest_limits=limits, recorded=recorded, **more)


def _shorter_spec(campaign: Campaign, spec: ScheduleSpec) -> ScheduleSpec | None:
    """Below the campaign's own budget a quarter of this one, and above it the own one times a power of four."""
    own = campaign.settings.budget
    budget = (
        spec.budget / _RUNG
        if spec.budget <= own
        else own * _RUNG ** math.ceil(math.log(spec.budget / own, _RUNG) - 1.001)
    )
    return stored_spec(campaign, replace(spec, budget=budget)) if budget >= campaign.setup.shortest_budget else None


def _head(shorter: BuiltSchedule | None, mode: str, frame: Frame) -> tuple[list[Slice], float | None]:
    """The part of a shorter schedule that is more than the start of this mode, and the budget that it is for."""
    if not shorter or not (shorter.learned or shorter.head_budget or (shorter.mode or mode) != mode):
        return [], None
    # What this mode filled in the shorter schedule, it fills again.
    budget = (shorter.head_budget if shorter.mode == mode else None) or shorter.schedule.budget
    starts = places([part.seconds for part in shorter.schedule.slices], frame.cores)
    return [part for part, (start, _) in zip(shorter.schedule.slices, starts, strict=True) if start < budget], budget


def _fallback(evidence: Evidence, spec: ScheduleSpec, mode: str, shorter: BuiltSchedule | None) -> BuiltSchedule:
    """The prover's own mode: behind a shorter schedule, as a list of checked slices, or called as it is."""
    frame = replace(evidence.frame(spec.budget), cores=spec.cores)
    if shorter and not shorter.learned and mode not in evidence.frame(shorter.schedule.budget).modes:
        shorter = None  # it was another mode only because this one needs more time
    head, head_budget = _head(shorter, mode, frame)
    if head_budget and mode not in (left := evidence.frame(spec.budget - head_budget).modes) and left:
        mode = next(iter(left))
    if not head and evidence.campaign.setup.portfolio and modes.can_be_called(evidence, mode, spec):
        commonest = frame.filled(frame.cut(next(kind.slices for kind in frame.modes[mode] if kind.slices)))
        return _delivery(evidence, Schedule(spec.budget, tuple(commonest), mode, spec.cores), False, mode=mode)
    schedule = Schedule(spec.budget, tuple(frame.as_one_list(mode, head)), cores=spec.cores)
    return _delivery(evidence, schedule, bool(head and shorter and shorter.learned), mode=mode, head_budget=head_budget)


def _static_delivery(evidence: Evidence, spec: ScheduleSpec, binary: str | None, checked: bool) -> BuiltSchedule:
    stored = stored_schedule(evidence.campaign, spec)
    if stored and not any(strategy in evidence.bans for strategy in stored.schedule.strategies):
        mode = stored.schedule.portfolio
        if not mode or modes.can_be_called(evidence, mode, spec):
            return stored  # it only awaits its controls
    learner = learner_for(evidence, spec)
    if learner and (slices := learner.slices(spec.objective)):
        return _delivery(evidence, Schedule(spec.budget, tuple(slices), cores=spec.cores), True)
    shorter = None
    if learner and evidence.frame(spec.budget).modes and (rung := _shorter_spec(evidence.campaign, spec)):
        with suppress(NoScheduleError):
            shorter = build_static(evidence, rung, binary, checked)
    if not (own_modes := evidence.frame(spec.budget).modes):
        raise nothing_solved(evidence, spec.budget)
    best = learner.best_mode() if learner else None
    return _fallback(evidence, spec, best if best and best in own_modes else next(iter(own_modes)), shorter)


def checked_build(
    evidence: Evidence,
    build: Callable[[], Built],
    strategies_of: Callable[[Built], Mapping[Strategy, Sequence[int] | None]],
    binary: str | None,
    checked: bool = True,
) -> tuple[Built, bool]:
    """Builds until every strategy in the result has passed `SoundnessChecker.check`. Also says whether they have."""
    campaign = evidence.campaign
    while True:
        built = build()
        strategies = strategies_of(built)
        if not campaign.settings.prover or not evidence.unchecked(strategies):
            return built, True
        prover = prover_of(campaign, binary) if checked else None
        if prover is None or prover.key != campaign.prover_key:  # another binary is checked at export
            return built, False
        with Runner(prover, campaign.settings.memory_mb) as runner:
            if SoundnessChecker(evidence, runner).check(strategies, core_count()):
                return built, True


def build_static(
    evidence: Evidence, spec: ScheduleSpec, binary: str | None = None, checked: bool = True
) -> BuiltSchedule:
    """Stores it too, if it was checked as far as it can be."""
    campaign = evidence.campaign
    if checked and (stored := stored_schedule(campaign, spec)):
        try:
            prover_of(campaign, binary)
        except InputError:  # without the prover it can be neither checked nor run
            return stored
    if checked:
        modes.list_if_missing(campaign, binary)

    def strategies_of(built: BuiltSchedule) -> dict[Strategy, Sequence[int] | None]:
        mode = built.schedule.portfolio
        return dict.fromkeys(built.schedule.strategies) | (modes.within_reach(evidence, mode, spec) if mode else {})

    build = partial(_static_delivery, evidence, spec, binary, checked)
    delivery, sound = checked_build(evidence, build, strategies_of, binary, checked)
    controlled = not campaign.settings.prover or (sound and has_problem_files(campaign))
    delivery = replace(delivery, soundness=evidence.soundness(), checked=controlled)
    if sound:
        campaign.store_schedule(spec.budget, spec.kind, evidence.run_count, delivery.document())
    return delivery
