"""Working out a new campaign from what the user gave: for a prover, for a replay or for an import."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from app.delivery import check_budget, deliver
from app.reuse import earlier_runs, leaking_strategies, same_prover, trained_on_held_out
from app.settings import Settings
from app.splitting import Selection, describe_split, split_problems
from app.store.campaigns import Campaign
from app.store.creation import Draft
from app.store.database import Database
from app.store.records import IncumbentRecord, ProblemRecord, Setup
from app.watch import Watcher
from optimizer.errors import InputError
from optimizer.space import Space
from optimizer.table import Runs
from optimizer.values import Goal, Origin, Status, Strategy
from prover_runner.aslib import is_aslib, read_aslib
from prover_runner.calibration import calibrate
from prover_runner.provers import load_prover
from prover_runner.provers.base import Needs, Portfolio
from prover_runner.restrictions import read_strategies, restricted_space
from prover_runner.run_sets import RunSet, read_run_set
from prover_runner.runner import Runner
from prover_runner.spaces import read_space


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


def _starting_strategies(
    given: Sequence[Strategy], portfolios: Sequence[Portfolio], space: Space
) -> tuple[list[Strategy], list[IncumbentRecord]]:
    """The user's strategies, then the portfolios' in proportion to the problems that each governs."""
    fitted = [
        [(strategy, seconds) for settings, seconds in portfolio.slices if (strategy := space.strategy(settings))]
        for portfolio in portfolios
    ]
    largest = len(portfolios[0].problems)
    turns = [
        ((index + 1) / ((len(portfolio.problems) or largest / 2) / largest) ** 0.5, strategy)
        for portfolio, slices in zip(portfolios, fitted, strict=True)
        for index, (strategy, _) in enumerate(slices)
    ]
    default = [strategy for strategy in [space.strategy({})] if strategy]
    ordered = [*given, *(strategy for _, strategy in sorted(turns, key=lambda turn: turn[0])), *default]
    positions = {strategy: position for position, strategy in enumerate(dict.fromkeys(ordered))}
    incumbents = [
        IncumbentRecord([(positions[strategy], seconds) for strategy, seconds in slices], portfolio.problems)
        for portfolio, slices in zip(portfolios, fitted, strict=True)
        if portfolio.problems and slices
    ]
    return list(positions), incumbents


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
    selection: Selection,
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
    split = split_problems(selection, settings.seed, watcher)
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
    starters, incumbents = _starting_strategies(given, portfolios, space)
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
        incumbents=incumbents,
        portfolio=None if settings.restricted else prover.portfolio_to_beat(needs),
        library=os.path.abspath(library) if (library := selection.library or os.environ.get("TPTP")) else None,
        include_root=max(roots, key=roots.__getitem__, default=None),
        notes=split.notes + notes,
        calibration=calibration,
    )
    name = f"{selection.paths[0].resolve().stem}-{prover.name}"
    return Draft(name, settings, setup, split.records, runs, prover.key, seconds)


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


def import_draft(folder: Path, budget: float | None, goal: Goal) -> Draft:
    aslib = read_aslib(folder, budget) if is_aslib(folder) else None
    run_set = aslib.run_set if aslib else read_run_set(folder)
    settings = Settings(budget or float(run_set.runs.limit.max()), goal=goal)
    setup = Setup(run_set.feature_names, notes=aslib.notes if aslib else ())
    check_run_set(run_set, settings)
    records = _recorded_problems(run_set, dict.fromkeys(range(len(run_set.problems)), False))
    return Draft(folder.resolve().name, settings, setup, records, run_set.runs)
