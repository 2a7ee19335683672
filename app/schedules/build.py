"""Building a campaign's static schedule from its runs, and checking the strategies in it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from slicewise.app.evidence import modes
from slicewise.app.evidence.checks import SoundnessChecker
from slicewise.app.evidence.prover import Binaries, changed, provers_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.schedules.stored import (
    BuiltSchedule,
    grid_of,
    has_problem_files,
    parsing_within,
    static_kind,
    stored_schedule,
)
from slicewise.app.store import cache
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError, NoScheduleError
from slicewise.optimizer.model.base import has_solves
from slicewise.optimizer.runs.table import Cell
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.static import StaticLearner
from slicewise.optimizer.settings import ModelSettings, SchedulingSettings
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Schedule, ScheduleSpec, Slice, Strategy
from slicewise.prover_runner.execution.runner import Runners
from slicewise.prover_runner.processes.cores import core_count

Built = TypeVar("Built")


def frame_of(evidence: Evidence, spec: ScheduleSpec) -> Frame:
    """Returns what the slices must fit: the budget, less the time of parsing a typical problem."""
    grid = grid_of(evidence.campaign, spec)
    parsing = parsing_within(spec.budget, sum(prover.parsing for prover in evidence.campaign.provers), grid)
    return replace(evidence.frame(spec.budget, spec.cores, grid), budget=round(spec.budget - parsing, 6))


def settings_of(evidence: Evidence) -> tuple[ModelSettings, SchedulingSettings]:
    options = Method.parse(evidence.campaign.settings.method).options
    return options.model, options.scheduling


def learner_for(evidence: Evidence, spec: ScheduleSpec) -> StaticLearner | None:
    """Fits the campaign's model. Returns None if nothing was solved within the budget."""
    if not has_solves(table := evidence.table_for(spec.with_cuts), frame_of(evidence, spec).budget):
        return None
    settings = evidence.campaign.settings
    return StaticLearner(table, frame_of(evidence, spec), settings.budget, settings.seed, *settings_of(evidence))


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
    binaries: Binaries,
    checked: bool = True,
) -> tuple[Built, bool]:
    """Calls `build` and checks the strategies in its result, until none fails. A failed one is banned from the next.

    It also returns whether they were checked. They are not if `checked` is off, or if one of `binaries` did not train.
    """
    campaign = evidence.campaign
    while True:
        built = build()
        strategies = strategies_of(built)
        if not campaign.is_live or not evidence.unchecked(strategies):
            return built, True
        if not checked or changed(campaign, provers := provers_of(campaign, binaries)):  # `Export` checks those
            return built, False
        with Runners(provers.values(), campaign.settings.memory_mb) as runners:
            if SoundnessChecker(evidence, runners).check(strategies, core_count()):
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


def _own_mode(evidence: Evidence, spec: ScheduleSpec, frame: Frame, mode: str) -> Schedule:
    """Returns one of the prover's modes as a schedule: to be called as it is, or else as a list of slices."""
    list_is_better = frame.has_one_kind(mode) and not modes.runs_as_designed(evidence, mode)
    prover = evidence.campaign.only_prover
    if prover and prover.portfolio and modes.can_be_called(evidence, mode, spec) and not list_is_better:
        commonest = frame.filled(frame.cut(next(kind.slices for kind in frame.modes[mode] if kind.slices)))
        return Schedule(spec.budget, tuple(commonest), mode, spec.cores)
    return Schedule(spec.budget, tuple(frame.as_one_list(mode)), cores=spec.cores)


def _candidate(evidence: Evidence, spec: ScheduleSpec) -> BuiltSchedule:
    """Returns the best schedule without banned strategies, though some of its strategies may be unchecked."""
    stored = stored_schedule(evidence.campaign, spec)
    if stored and not any(strategy in evidence.table.banned for strategy in stored.schedule.strategies):
        mode = stored.schedule.portfolio
        if not mode or modes.can_be_called(evidence, mode, spec):
            return stored  # it only lacks its controls
    frame = frame_of(evidence, spec)
    facts: dict[str, Any] = {"parsing": round(spec.budget - frame.budget, 6)}
    learner = learner_for(evidence, spec)
    if learner and (blend := learner.blend(spec.objective)).slices:
        facts |= {"mode": blend.mode, "head_budget": blend.head_seconds, "recorded": _on_record(evidence, blend.slices)}
        return described(evidence, Schedule(spec.budget, tuple(blend.slices), cores=spec.cores), **facts)
    if not frame.modes:
        raise nothing_solved(evidence, spec.budget)
    mode = learner.best_mode() if learner else next(iter(frame.modes))
    return described(evidence, _own_mode(evidence, spec, frame, mode), learned=False, mode=mode, **facts)


def build_static(
    source: Campaign | Evidence, spec: ScheduleSpec, binaries: Binaries = (), checked: bool = True
) -> BuiltSchedule:
    """Builds the schedule for all problems. It is stored, unless some strategy in it could not be checked."""
    evidence = source if isinstance(source, Evidence) else Evidence(source)
    campaign = evidence.campaign
    if checked and (stored := stored_schedule(campaign, spec)):
        try:
            provers_of(campaign, binaries)
        except InputError:  # without the prover it can be neither checked nor run
            return stored
    if checked:
        modes.list_if_missing(campaign, binaries)

    def strategies_of(built: BuiltSchedule) -> modes.ToCheck:
        mode = built.schedule.portfolio
        return {
            **dict.fromkeys(built.schedule.strategies),
            **(modes.within_reach(evidence, mode, spec) if mode else {}),
        }

    built, sound = build_until_sound(evidence, lambda: _candidate(evidence, spec), strategies_of, binaries, checked)
    had_controls = not campaign.is_live or (sound and has_problem_files(campaign))
    built = replace(built, soundness=evidence.soundness(), checked=had_controls)
    if sound:
        cache.put(campaign, static_kind(spec), spec.budget, evidence.run_count, built.document())
    return built
