"""Building what is delivered, from a campaign's runs."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from app import modes
from app.checking import Checker
from app.delivery import Delivery, built_aim, has_problem_files, stored_delivery
from app.evidence import Evidence
from app.provers import prover_of
from app.store.campaigns import Campaign
from optimizer.errors import InputError, NoScheduleError
from optimizer.model.base import has_solves
from optimizer.scheduling.frame import Frame
from optimizer.scheduling.static import Learner
from optimizer.table import Cell
from optimizer.trainers import Method
from optimizer.values import Aim, Schedule, Slice, Strategy, places
from prover_runner.cores import core_count
from prover_runner.runner import Runner

Built = TypeVar("Built")
_RUNG = 4  # the ratio of the budgets whose schedules build on one another


def learner_for(evidence: Evidence, aim: Aim) -> Learner | None:
    """None if nothing was solved within the budget."""
    settings, frame = evidence.campaign.settings, replace(evidence.frame(aim.budget), cores=aim.cores)
    if not has_solves(evidence.table, aim.budget):
        return None
    return Learner(evidence.table, frame, settings.budget, settings.seed, Method.parse(settings.method).options.model)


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


def _delivery(evidence: Evidence, schedule: Schedule, learned: bool, **more: Any) -> Delivery:
    schedule = replace(schedule, slices=marked(evidence, schedule.slices))
    limits = {strategy.name: evidence.table.longest_limit(strategy) for strategy in schedule.strategies}
    recorded = _recorded(evidence, schedule.slices)
    return Delivery(schedule, learned, evidence.soundness(), longest_limits=limits, recorded=recorded, **more)


def _shorter_aim(campaign: Campaign, aim: Aim) -> Aim | None:
    """Below the campaign's own budget a quarter of this one, and above it the own one times a power of four."""
    own = campaign.settings.budget
    budget = (
        aim.budget / _RUNG if aim.budget <= own else own * _RUNG ** math.ceil(math.log(aim.budget / own, _RUNG) - 1.001)
    )
    return built_aim(campaign, replace(aim, budget=budget)) if budget >= campaign.setup.shortest_budget else None


def _head(shorter: Delivery | None, mode: str, frame: Frame) -> tuple[list[Slice], float | None]:
    """The part of a shorter schedule that is more than the start of this mode, and the budget that it is for."""
    if not shorter or not (shorter.learned or shorter.head_budget or (shorter.mode or mode) != mode):
        return [], None
    # What this mode filled in the shorter schedule, it fills again.
    budget = (shorter.head_budget if shorter.mode == mode else None) or shorter.schedule.budget
    starts = places([part.seconds for part in shorter.schedule.slices], frame.cores)
    return [part for part, (start, _) in zip(shorter.schedule.slices, starts, strict=True) if start < budget], budget


def _fallback(evidence: Evidence, aim: Aim, mode: str, shorter: Delivery | None) -> Delivery:
    """The prover's own mode: behind a shorter schedule, as a list of checked slices, or called as it is."""
    frame = replace(evidence.frame(aim.budget), cores=aim.cores)
    if shorter and not shorter.learned and mode not in evidence.frame(shorter.schedule.budget).modes:
        shorter = None  # it was another mode only because this one needs more time
    head, head_budget = _head(shorter, mode, frame)
    if head_budget and mode not in (left := evidence.frame(aim.budget - head_budget).modes) and left:
        mode = next(iter(left))
    if not head and evidence.campaign.setup.portfolio and modes.can_be_called(evidence, mode, aim):
        commonest = frame.filled(frame.cut(next(kind.slices for kind in frame.modes[mode] if kind.slices)))
        return _delivery(evidence, Schedule(aim.budget, tuple(commonest), mode, aim.cores), False, mode=mode)
    schedule = Schedule(aim.budget, tuple(frame.as_one_list(mode, head)), cores=aim.cores)
    return _delivery(evidence, schedule, bool(head and shorter and shorter.learned), mode=mode, head_budget=head_budget)


def _static_delivery(evidence: Evidence, aim: Aim, binary: str | None, checked: bool) -> Delivery:
    stored = stored_delivery(evidence.campaign, aim)
    if stored and not any(strategy in evidence.bans for strategy in stored.schedule.strategies):
        mode = stored.schedule.portfolio
        if not mode or modes.can_be_called(evidence, mode, aim):
            return stored  # it only awaits its controls
    learner = learner_for(evidence, aim)
    if learner and (slices := learner.slices(aim.objective)):
        return _delivery(evidence, Schedule(aim.budget, tuple(slices), cores=aim.cores), True)
    shorter = None
    if learner and evidence.frame(aim.budget).modes and (rung := _shorter_aim(evidence.campaign, aim)):
        with suppress(NoScheduleError):
            shorter = build_static(evidence, rung, binary, checked)
    if not (own_modes := evidence.frame(aim.budget).modes):
        raise nothing_solved(evidence, aim.budget)
    best = learner.best_mode() if learner else None
    return _fallback(evidence, aim, best if best and best in own_modes else next(iter(own_modes)), shorter)


def checked_build(
    evidence: Evidence,
    build: Callable[[], Built],
    strategies_of: Callable[[Built], Mapping[Strategy, Sequence[int] | None]],
    binary: str | None,
    checked: bool = True,
) -> tuple[Built, bool]:
    """Builds until every strategy in the result has passed `Checker.check`. Also says whether they have."""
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
            if Checker(evidence, runner).check(strategies, core_count()):
                return built, True


def build_static(evidence: Evidence, aim: Aim, binary: str | None = None, checked: bool = True) -> Delivery:
    """Stores it too, if it was checked as far as it can be."""
    campaign = evidence.campaign
    if checked and (stored := stored_delivery(campaign, aim)):
        try:
            prover_of(campaign, binary)
        except InputError:  # without the prover it can be neither checked nor run
            return stored
    if checked:
        modes.list_if_missing(campaign, binary)

    def strategies_of(built: Delivery) -> dict[Strategy, Sequence[int] | None]:
        mode = built.schedule.portfolio
        return dict.fromkeys(built.schedule.strategies) | (modes.within_reach(evidence, mode, aim) if mode else {})

    build = partial(_static_delivery, evidence, aim, binary, checked)
    delivery, sound = checked_build(evidence, build, strategies_of, binary, checked)
    controlled = not campaign.settings.prover or (sound and has_problem_files(campaign))
    delivery = replace(delivery, soundness=evidence.soundness(), checked=controlled)
    if sound:
        campaign.store_schedule(aim.budget, aim.kind, evidence.run_count, delivery.document())
    return delivery
