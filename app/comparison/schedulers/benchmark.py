"""Scenarios and run sets, made ready for cross-validation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.selection.scenario import Scenario
from slicewise.optimizer.statistics.splits import folds_of
from slicewise.prover_runner.formats.aslib import is_aslib, read_aslib
from slicewise.prover_runner.formats.run_sets import read_run_set
from slicewise.prover_runner.problems.sets.families import find_families

_FOLDS = 10


@dataclass(frozen=True)
class Benchmark:
    name: str
    scenario: Scenario  # of the problems that some strategy solves
    problems: Sequence[str]
    folds: Ints  # -1 for a problem that only trains
    dropped: int  # the number of problems that were left out
    notes: Sequence[str]


def find_benchmarks(paths: Sequence[Path]) -> list[Path]:
    """Returns the paths, with each folder of ASlib scenarios replaced by the scenarios in it."""
    found: list[Path] = []
    for path in paths:
        inside = sorted(filter(is_aslib, path.iterdir())) if path.is_dir() and not is_aslib(path) else []
        found += inside or [path]
    return list(dict.fromkeys(found))


def load_benchmark(folder: Path, budget: float | None, folds: int | None, family: str | None, seed: int) -> Benchmark:
    """Reads a scenario or a run set. A scenario keeps its own folds, unless `folds` or `family` asks for others."""
    aslib = read_aslib(folder, budget) if is_aslib(folder) else None
    run_set = aslib.run_set if aslib else read_run_set(folder)
    longest = aslib.cutoff if aslib else float(run_set.runs.limit.max())
    if budget and budget > longest:
        raise InputError(f"--budget {budget:g}s: the runs of {folder} end at {longest:g}s")
    originals = [Path(re.sub(r" #[\d.]+$", "", name)) for name in run_set.problems]  # of repetitions and seeds
    families = find_families(originals, family)[0] if family else run_set.families
    table = replace(run_set, families=families).table()
    scenario = Scenario.of(table, budget or longest, aslib.steps if aslib else None)
    kept = np.flatnonzero(scenario.solved.any(axis=0) & table.scored)
    if aslib and aslib.folds is not None and not (folds or family):
        assigned = aslib.folds[kept]
    else:
        assigned = 1 + folds_of(table.families[kept], folds or _FOLDS, np.random.default_rng(seed))
    if len(np.unique(assigned)) < 2:
        raise InputError(f"{folder}: the problems solved within {scenario.cutoff:g}s do not fill two folds")
    names, notes = [run_set.problems[index] for index in kept.tolist()], list(aslib.notes if aslib else [])
    notes += [f"Banned {strategy.name}: {reason}" for strategy, reason in table.banned.items()]
    notes += [f"{(~table.scored).sum()} problems are dropped, as their answers conflict."] * (not table.scored.all())
    return Benchmark(folder.resolve().name, scenario.on(kept), names, assigned, len(scenario) - len(kept), notes)
