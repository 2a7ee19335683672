"""Drafting a new campaign from what the user gave: for a prover, for a replay, or for an import."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from slicewise.app.campaign.inputs import LiveInputs, ProblemSelection
from slicewise.app.campaign.provers import Member, members_of
from slicewise.app.campaign.reuse import earlier_runs, leaking_strategies, trained_on_held_out
from slicewise.app.campaign.split import describe_split, split_problems
from slicewise.app.campaign.starters import describe_changes, find_starters
from slicewise.app.schedules.cache import cut_schedule, static_schedule
from slicewise.app.schedules.stored import check_budget
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.creation import Draft
from slicewise.app.store.database import Database
from slicewise.app.store.records import ProblemRecord, ProverRecord, Setup
from slicewise.app.store.settings import Settings
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import Runs
from slicewise.optimizer.values import AXIOMS, RANKING, Goal, Origin, Status, Strategy
from slicewise.prover_runner.formats.aslib import is_aslib, read_aslib
from slicewise.prover_runner.formats.run_sets import RunSet, read_run_set
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.provers.registry import load_prover, prover_name
from slicewise.prover_runner.spaces.restrictions import read_strategies


def _inherited(earlier: Campaign, members: Sequence[Member], records: Sequence[ProblemRecord]) -> list[Strategy]:
    """Returns the strategies of an earlier campaign's schedule, fitted to this campaign's spaces."""
    spaces = {member.prover.name: member.space for member in members}
    known = [
        (space, strategy)
        for built in (static_schedule(earlier, checked=False), cut_schedule(earlier, checked=False))
        for strategy in (built.schedule.strategies if built else ())
        for name, space in spaces.items()
        if (strategy.options.keys() & space.options.keys()) - {AXIOMS, RANKING}
        and (name == strategy.prover or strategy.prover not in spaces)
    ]
    if not known:
        raise InputError(f"--from {earlier.name}: its strategies are not for this prover")
    if seen := trained_on_held_out(earlier, records):
        raise InputError(
            f"--from {earlier.name}: it trained on {seen} of the problems that are now held out, which would flatter "
            f"the result; split as it did (--seed {earlier.settings.seed}), or use --test or --holdout 0"
        )
    return [found for space, strategy in known if (found := space.strategy(strategy.options, Origin.SEARCH))]


def _given(
    database: Database, inputs: LiveInputs, members: Sequence[Member], records: Sequence[ProblemRecord]
) -> tuple[list[Strategy], list[str]]:
    """Returns the strategies of `--strategies` and `--from`, with notes on what was changed."""
    given: list[Strategy] = []
    notes: list[str] = []
    idle = sorted({prover_name(choice.prover) for choice in inputs.choices} - {m.prover.name for m in members})
    for path in inputs.strategy_files:
        strategies, changes = read_strategies(path, [(member.prover, member.space) for member in members], idle)
        given += strategies
        notes += changes
    for name in inputs.earlier:
        given += _inherited(Campaign.named(database, name), members, records)
    return given, notes


def _setup(selection: ProblemSelection, training: Sequence[Problem], notes: Sequence[str]) -> Setup:
    roots = Counter(str(problem.root) for problem in training if problem.root != problem.path.parent)
    return Setup(
        feature_names=list(training[0].features),
        holdout=None if selection.test else selection.holdout,
        family_pattern=selection.family,
        library=os.path.abspath(library) if (library := selection.library or os.environ.get("TPTP")) else None,
        include_root=max(roots, key=roots.__getitem__, default=None),
        notes=notes,
    )


def live_draft(database: Database, settings: Settings, inputs: LiveInputs, watcher: Watcher) -> Draft:
    """Reads and splits the problems, asks the provers for their own schedules, and collects the runs to reuse."""
    provers = [load_prover(choice.prover, choice.binary) for choice in inputs.choices]  # to report a missing one early
    check_budget(settings.budget, max(p.grid for p in provers) if provers[1:] else provers[0].shortest_budget)
    split = split_problems(inputs.selection, settings.seed, watcher, settings.conjectures)
    members, notes = members_of(inputs.choices, split.training, settings)
    given, changes = _given(database, inputs, members, split.records)
    notes += changes
    campaigns = Campaign.all(database)
    leaking = leaking_strategies(campaigns, split.records)
    if tainted := leaking & {strategy.name for strategy in given}:
        notes.append(
            f"{len(tainted)} of the given strategies were found by a campaign that trained on problems now held out, "
            "which may flatter the result."
        )
    for note in notes:
        watcher.say(note)

    strategies: list[Strategy] = []
    records, listings, seconds = [], [], 0.0
    for member in members:
        prover = member.prover
        portfolios, calibration, spent = member.survey(settings)
        own = [strategy for strategy in given if strategy.prover == prover.name]
        starters = find_starters(own, portfolios, prover, member.space, list(member.problems), strategies)
        strategies += starters.strategies
        records.append(member.record(starters, portfolios[0].name, calibration))
        listings += starters.listings
        seconds += spent
        notes += [] if member.choice.restricted else describe_changes(starters.listings)
        choosing = ", and its slices may choose their axioms" * bool(member.cuts)
        watcher.say(f"{prover.name} has {len(member.space.options)} options to search{choosing}.")
    spaces = {record.key: member.space for record, member in zip(records, members, strict=True)}
    leaking -= {strategy.name for strategy in strategies}
    trained = [record for record in split.records if not record.held_out]
    runs = earlier_runs(campaigns if inputs.reuse else [], spaces, trained, strategies, leaking)
    if len(runs.problem):
        watcher.say(f"Reusing {len(runs.problem)} earlier runs.")

    training = list(split.training.values())
    setup = _setup(inputs.selection, training, split.notes + notes)
    name = "-".join([inputs.selection.paths[0].resolve().stem, *(record.name for record in records)])
    return Draft(name, settings, setup, split.records, runs, records, listings, seconds, training)


def _recorded_problems(run_set: RunSet, training: Sequence[int], held_out: Sequence[int] = ()) -> list[ProblemRecord]:
    features = np.where(np.isnan(run_set.features), None, run_set.features).tolist()  # type: ignore[call-overload]
    sides = sorted([(index, False) for index in training] + [(index, True) for index in held_out])
    return [ProblemRecord(i, run_set.problems[i], run_set.families[i], held, features[i]) for i, held in sides]


def check_run_set(run_set: RunSet, settings: Settings) -> None:
    check_budget(settings.budget, ProverRecord.shortest_budget)
    if (goal := settings.goal) is not Goal.ANY and run_set.runs.has_status([Status.SOLVED]).any():
        raise InputError(f"--goal {goal}: the run set does not say which of its solved runs are proofs; use --goal any")


def replay_draft(settings: Settings, run_set: RunSet, holdout: float, watcher: Watcher) -> Draft:
    """Drafts a campaign that starts with no runs, and looks up in `run_set` those that its trainer asks for."""
    check_run_set(run_set, settings)
    folder = Path(str(settings.replay)).resolve()
    records = _recorded_problems(run_set, *run_set.split(holdout, settings.seed))
    watcher.say(describe_split(records, "the run set"))
    no_runs = replace(Runs.of([]), strategies=run_set.runs.strategies)
    setup = Setup(run_set.feature_names, holdout)
    return Draft(f"{folder.name}-replay", replace(settings, replay=str(folder)), setup, records, no_runs)


def _describe_gaps(run_set: RunSet) -> list[str]:
    runs = run_set.runs
    cells = len(run_set.problems) * len(runs.strategies)
    unknown = cells - len(np.unique(runs.strategy.astype(np.int64) * len(run_set.problems) + runs.problem))
    return [f"{unknown} of {cells} cells have no run, and stay unknown."] if unknown else []


def import_draft(folder: Path, budget: float | None, goal: Goal) -> Draft:
    """Drafts a finished campaign with all the runs of a run set or an ASlib scenario."""
    aslib = read_aslib(folder, budget) if is_aslib(folder) else None
    run_set = aslib.run_set if aslib else read_run_set(folder)
    settings = Settings(budget or float(run_set.runs.limit.max()), goal=goal)
    check_run_set(run_set, settings)
    setup = Setup(run_set.feature_names, holdout=0, notes=aslib.notes if aslib else _describe_gaps(run_set))
    records = _recorded_problems(run_set, range(len(run_set.problems)))
    return Draft(folder.resolve().name, settings, setup, records, run_set.runs)
