"""Building a campaign's static schedule from its runs, and checking the strategies in it."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from slicewise.app.evidence import modes
from slicewise.app.evidence.checks import SoundnessChecker
from slicewise.app.evidence.prover import prover_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.schedules.stored import BuiltSchedule, has_problem_files, static_kind, static_spec, stored_schedule
from slicewise.app.store import cache
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError, NoScheduleError
from slicewise.optimizer.model.base import has_solves
from slicewise.optimizer.runs.table import Cell
from slicewise.optimizer.scheduling.static import StaticLearner
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Schedule, ScheduleSpec, Slice, Strategy, places
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.processes.cores import core_count

Built = TypeVar("Built")
_HEAD_RATIO = 4  # between a budget and the shorter one whose schedule may run at its start


def learner_for(evidence: Evidence, spec: ScheduleSpec) -> StaticLearner | None:
    """Fits the campaign's model. Returns None if nothing was solved within the budget."""
    if not has_solves(evidence.table, spec.budget):
        return None
    settings = evidence.campaign.settings
    frame = evidence.frame(spec.budget, spec.cores)
    options = Method.parse(settings.method).options
    return StaticLearner(evidence.table, frame, settings.budget, settings.seed, options.model, options.scheduling)


def nothing_solved(evidence: Evidence, budget: float) -> NoScheduleError:
    name = evidence.campaign.name
    return NoScheduleError(f"no trusted strategy of campaign {name} has solved a problem within {budget:g}s")


def described(evidence: Evidence, schedule: Schedule, others: Iterable[Strategy] = (), **facts: Any) -> BuiltSchedule:
    """Adds what the runs say of a schedule. The longest limits of `others` are listed too, and first."""
    limits = {strategy: evidence.table.longest_limit(strategy) for strategy in (*others, *schedule.strategies)}
    return BuiltSchedule(schedule.marked(limits.__getitem__), limits, evidence.soundness(), **facts)


def build_until_sound(
    evidence: Evidence,
    build: Callable[[], Built],
    strategies_of: Callable[[Built], modes.ToCheck],
    binary: str | None,
    checked: bool = True,
) -> tuple[Built, bool]:
    """Calls `build` and checks the strategies in its result, until none fails. A failed one is banned from the next.

    It also returns whether they were checked. They are not if `checked` is off, or if `binary` is another prover's.
    """
    campaign = evidence.campaign
    while True:
        built = build()
        strategies = strategies_of(built)
        if not campaign.is_live or not evidence.unchecked(strategies):
            return built, True
        prover = prover_of(campaign, binary) if checked else None
        if prover is None or prover.key != campaign.prover.key:  # `Export` checks another binary
            return built, False
        with Runner(prover, campaign.settings.memory_mb) as runner:
            if SoundnessChecker(evidence, runner).check(strategies, core_count()):
                return built, True


def _on_record(evidence: Evidence, slices: Iterable[Slice]) -> dict[str, int] | None:
    """For an import with unknown cells, counts the problems that recorded runs show the slices to solve."""
    table = evidence.table
    if evidence.campaign.can_train or not (unknown := int((table.state == Cell.UNKNOWN).sum())):
        return None
    rows = [table.row(part.strategy) for part in slices]
    seconds = np.array([part.seconds for part in slices], np.float32)
    solved = (table.state[rows] == Cell.SOLVED) & (table.time[rows] <= seconds[:, None])
    return {"unknown_cells": unknown, "solved": int(solved.any(axis=0).sum()), "problems": len(table.features)}


def _shorter_spec(campaign: Campaign, spec: ScheduleSpec) -> ScheduleSpec | None:
    """Up to the campaign's budget B it is a quarter of `spec`'s, and above that the largest B * 4^k below `spec`'s."""
    own = campaign.settings.budget
    if spec.budget <= own:
        budget = spec.budget / _HEAD_RATIO
    else:
        budget = own * _HEAD_RATIO ** math.ceil(math.log(spec.budget / own, _HEAD_RATIO) - 1.001)
    return static_spec(campaign, replace(spec, budget=budget)) if budget >= campaign.prover.shortest_budget else None


def _head(shorter: BuiltSchedule | None, mode: str) -> tuple[list[Slice], float | None]:
    """Returns the slices of a shorter schedule that are worth running before `mode`'s, and the time that they take."""
    if not shorter or not (shorter.learned or shorter.head_budget or (shorter.mode or mode) != mode):
        return [], None
    schedule = shorter.schedule
    # If the shorter schedule ends in the same mode, only its own head is kept.
    budget = (shorter.head_budget if shorter.mode == mode else None) or schedule.budget
    starts = places([part.seconds for part in schedule.slices], schedule.cores)
    return [part for part, (start, _) in zip(schedule.slices, starts, strict=True) if start < budget], budget


def _fallback(evidence: Evidence, spec: ScheduleSpec, mode: str, shorter: BuiltSchedule | None) -> BuiltSchedule:
    """Falls back on one of the prover's modes: called as it is, or as a list of slices after a shorter schedule."""
    frame = evidence.frame(spec.budget, spec.cores)
    if shorter and not shorter.learned and mode not in evidence.frame(shorter.schedule.budget).modes:
        shorter = None  # it used another mode only because this one needs more time
    head, head_budget = _head(shorter, mode)
    if head_budget and mode not in (fitting := evidence.frame(spec.budget - head_budget).modes) and fitting:
        mode = next(iter(fitting))
    if not head and evidence.campaign.prover.portfolio and modes.can_be_called(evidence, mode, spec):
        commonest = frame.filled(frame.cut(next(kind.slices for kind in frame.modes[mode] if kind.slices)))
        return described(evidence, Schedule(spec.budget, tuple(commonest), mode, spec.cores), learned=False, mode=mode)
    schedule = Schedule(spec.budget, tuple(frame.as_one_list(mode, head)), cores=spec.cores)
    learned = bool(head and shorter and shorter.learned)
    return described(evidence, schedule, learned=learned, mode=mode, head_budget=head_budget)


def _candidate(evidence: Evidence, spec: ScheduleSpec, binary: str | None, checked: bool) -> BuiltSchedule:
    """Returns the best schedule without banned strategies, though some of its strategies may be unchecked."""
    stored = stored_schedule(evidence.campaign, spec)
    if stored and not any(strategy in evidence.table.banned for strategy in stored.schedule.strategies):
        mode = stored.schedule.portfolio
        if not mode or modes.can_be_called(evidence, mode, spec):
            return stored  # it only lacks its controls
    learner = learner_for(evidence, spec)
    if learner and (slices := learner.slices(spec.objective)):
        schedule = Schedule(spec.budget, tuple(slices), cores=spec.cores)
        return described(evidence, schedule, recorded=_on_record(evidence, slices))
    shorter = None
    if learner and learner.frame.modes and (shorter_spec := _shorter_spec(evidence.campaign, spec)):
        with suppress(NoScheduleError):
            shorter = build_static(evidence, shorter_spec, binary, checked)
    if not (own_modes := evidence.frame(spec.budget).modes):  # checking the shorter one may have banned their slices
        raise nothing_solved(evidence, spec.budget)
    best = learner.best_mode() if learner else None
    return _fallback(evidence, spec, best if best and best in own_modes else next(iter(own_modes)), shorter)


def build_static(
    source: Campaign | Evidence, spec: ScheduleSpec, binary: str | None = None, checked: bool = True
) -> BuiltSchedule:
    """Builds the schedule for all problems. It is stored, unless some strategy in it could not be checked."""
    evidence = source if isinstance(source, Evidence) else Evidence(source)
    campaign = evidence.campaign
    if checked and (stored := stored_schedule(campaign, spec)):
        try:
            prover_of(campaign, binary)
        except InputError:  # without the prover it can be neither checked nor run
            return stored
    if checked:
        modes.list_if_missing(campaign, binary)

    def strategies_of(built: BuiltSchedule) -> modes.ToCheck:
        mode = built.schedule.portfolio
        return {
            **dict.fromkeys(built.schedule.strategies),
            **(modes.within_reach(evidence, mode, spec) if mode else {}),
        }

    built, sound = build_until_sound(
        evidence, lambda: _candidate(evidence, spec, binary, checked), strategies_of, binary, checked
    )
    had_controls = not campaign.is_live or (sound and has_problem_files(campaign))
    built = replace(built, soundness=evidence.soundness(), checked=had_controls)
    if sound:
        cache.put(campaign, static_kind(spec), spec.budget, evidence.run_count, built.document())
    return built
