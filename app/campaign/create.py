"""Working out a new campaign from what the user gave: for a prover, for a replay or for an import."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from slicewise.app.campaign.reuse import earlier_runs, leaking_strategies, same_prover, trained_on_held_out
from slicewise.app.campaign.split import ProblemSelection, describe_split, split_problems
from slicewise.app.campaign.starters import describe_changes, find_starters
from slicewise.app.schedules.cache import check_budget, deliver
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.creation import Draft
from slicewise.app.store.database import Database
from slicewise.app.store.records import ProblemRecord, Setup
from slicewise.app.store.settings import Settings
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import Runs
from slicewise.optimizer.strategies.space import Space
from slicewise.optimizer.values import Goal, Origin, Status, Strategy
from slicewise.prover_runner.execution.calibration import calibrate, processor
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.formats.aslib import is_aslib, read_aslib
from slicewise.prover_runner.formats.run_sets import RunSet, read_run_set
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.spaces.reader import read_space
from slicewise.prover_runner.spaces.restrictions import read_strategies, restricted_space


def _inherited(earlier: Campaign, space: Space, records: Sequence[ProblemRecord]) -> list[Strategy]:
    """The strategies of an earlier campaign's schedule, as this campaign's space has them."""
    slices = deliver(earlier, checked=False).schedule.slices
    known = [part.strategy for part in slices if part.strategy.options.keys() & space.options.keys()]
    if not known:
        raise InputError(f"--from {earlier.name}: its strategies are not for this prover")
    strategies = [found for strategy in known if (found := space.strategy(strategy.options, Origin.SEARCH))]
    seen = trained_on_held_out(earlier, records)
    if seen:
        raise InputError(
            f"--from {earlier.name}: it trained on {seen} of the problems that are now held out, which would flatter "
            f"the result; split as it did (--seed {earlier.settings.seed}), or use --test or --holdout 0"
        )
    return strategies


def with_space(settings: Settings, path: Path | None, watcher: Watcher) -> Settings:
    if path is None:
        return settings
    space, notes = read_space(path, load_prover(str(settings.prover), settings.binary))
    for note in notes:
        watcher.say(note)
    return replace(settings, space=space)


def live_draft(
    database: Database,
    settings: Settings,
    selection: ProblemSelection,
    strategy_files: Sequence[Path],
    earlier: Sequence[str],
    watcher: Watcher,
    reuse: bool = True,
) -> Draft:
    chosen = str(settings.prover)
    prover = load_prover(chosen, settings.binary)
    check_budget(settings.budget, prover.shortest_budget)
    chosen = os.path.abspath(chosen) if chosen.lower().endswith(".toml") else prover.name
    settings = replace(settings, prover=chosen, binary=prover.binary)
    split = split_problems(selection, settings.seed, watcher, settings.conjectures)
    training = split.training
    needs = Needs.of(training, settings.goal)
    space = restricted_space(prover, needs, settings.fix, settings.forbid, settings.space)

    given: list[Strategy] = []
    notes: list[str] = []
    for path in strategy_files:
        strategies, changes = read_strategies(path, prover, space)
        given, notes = given + strategies, notes + changes
    for name in earlier:
        given += _inherited(Campaign.named(database, name), space, split.records)
    leaking = leaking_strategies(database, split.records)
    if tainted := leaking.intersection(given):
        notes.append(
            f"{len(tainted)} of the given strategies were found by a campaign that trained on problems now held out, "
            "which may flatter the result."
        )
    for note in notes:
        watcher.say(note)
    with Runner(prover, settings.memory_mb) as runner:
        originals = {problem.path: runner.runnable(problem) for problem in training if not problem.shuffle}
        runnable = [originals[problem.path] for problem in training]
        portfolios, seconds = prover.portfolios(needs, runnable, settings.budget, runner.supervisors)
        calibration = calibrate(runner)
    found = find_starters(given, portfolios, prover, space)
    starters = found.strategies
    campaigns = same_prover(database, prover.key) if reuse else []
    runs = earlier_runs(campaigns, space, split.records, starters, leaking.difference(starters))
    reused = f" Reusing {len(runs.problem)} earlier runs." if len(runs.problem) else ""
    watcher.say(f"{prover.name}: {len(space.options)} options, {len(starters)} starting strategies.{reused}")

    roots = Counter(str(problem.root) for problem in training if problem.root != problem.path.parent)
    setup = Setup(
        feature_names=list(training[0].features),
        grid=prover.grid,
        shortest_budget=prover.shortest_budget,
        needs={name: value for name, value in asdict(needs).items() if name != "goal"},
        starters=list(range(len(starters))),
        incumbents=found.incumbents,
        portfolio=None if settings.restricted else portfolios[0].name,
        library=os.path.abspath(library) if (library := selection.library or os.environ.get("TPTP")) else None,
        include_root=max(roots, key=roots.__getitem__, default=None),
        notes=split.notes + notes + ([] if settings.restricted else describe_changes(found.listings)),
        calibration=calibration,
        processor=processor(),
        family_pattern=selection.family,
    )
    name = f"{selection.paths[0].resolve().stem}-{prover.name}"
    return Draft(name, settings, setup, split.records, runs, prover.key, seconds, found.listings)


def _recorded_problems(run_set: RunSet, held_out: dict[int, bool]) -> list[ProblemRecord]:
    features = np.where(np.isnan(run_set.features), None, run_set.features).tolist()  # type: ignore[call-overload]
    return [
        ProblemRecord(run_set.problems[index], run_set.families[index], held_out[index], features[index])
        for index in held_out
    ]


def check_run_set(run_set: RunSet, settings: Settings) -> None:
    check_budget(settings.budget, Setup.shortest_budget)
    if (goal := settings.goal) is not Goal.ANY and run_set.runs.has_status([Status.SOLVED]).any():
        raise InputError(f"--goal {goal}: the run set does not say which of its solved runs are proofs; use --goal any")


def replay_draft(settings: Settings, run_set: RunSet, holdout: float, watcher: Watcher) -> Draft:
    folder, setup = Path(str(settings.replay)).resolve(), Setup(run_set.feature_names)
    check_run_set(run_set, settings)
    training, held_out = run_set.split(holdout, settings.seed)
    records = _recorded_problems(run_set, dict.fromkeys(training, False) | dict.fromkeys(held_out, True))
    watcher.say(describe_split(records, "the run set"))
    no_runs = replace(Runs.of([]), strategies=run_set.runs.strategies)
    return Draft(f"{folder.name}-replay", replace(settings, replay=str(folder)), setup, records, no_runs)


def _gaps(run_set: RunSet) -> list[str]:
    runs, problems = run_set.runs, len(run_set.problems)
    cells = problems * len(runs.strategies)
    unknown = cells - len(np.unique(runs.strategy.astype(np.int64) * problems + runs.problem))
    return [f"{unknown} of {cells} cells have no run, and stay unknown."] * bool(unknown)


def import_draft(folder: Path, budget: float | None, goal: Goal) -> Draft:
    aslib = read_aslib(folder, budget) if is_aslib(folder) else None
    run_set = aslib.run_set if aslib else read_run_set(folder)
    settings = Settings(budget or float(run_set.runs.limit.max()), goal=goal)
    setup = Setup(run_set.feature_names, notes=aslib.notes if aslib else _gaps(run_set))
    check_run_set(run_set, settings)
    records = _recorded_problems(run_set, dict.fromkeys(range(len(run_set.problems)), False))
    return Draft(folder.resolve().name, settings, setup, records, run_set.runs)
