"""Writes a run set as an ASlib scenario."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import yaml

from slicewise.optimizer.arrays import Bools, Ints
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.statistics.splits import folds_of
from slicewise.optimizer.values import Goal
from slicewise.prover_runner.formats.aslib.arff_tables import ID, REPETITION, attribute_name, quoted, write_table
from slicewise.prover_runner.formats.run_sets import RunSet

_ARFF_FILES = ("algorithm_runs.arff", "feature_values.arff", "feature_runstatus.arff", "cv.arff")
FILES = ("description.txt", *_ARFF_FILES, "readme.txt")
_STATUSES = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]
_UNMEASURED = "not_applicable"
_STEP = "syntax"  # the name of the only feature step
_FOLDS = 10


def _readme(name: str, cutoff: float, algorithms: int, instances: int, measured: int) -> str:
    unmeasured = algorithms * instances - measured
    return f"""\
The runs of the Slicewise campaign {name}: {algorithms} strategies on {instances} problems, cut off at {cutoff:g} s.

{measured} rows of algorithm_runs.arff are measured, and {unmeasured} are not. ASlib needs a row for every pair
of instance and algorithm, but a campaign runs only some pairs.

runstatus       meaning
ok              Solved in the runtime given.
timeout         Not solved within the cutoff.
other           Ended without the answer sought: it gave up, crashed or ran out of memory. The runtime is the cutoff.
{_UNMEASURED}  NOT MEASURED: never run, or stopped before the cutoff. The runtime is the cutoff, as a placeholder.

A tool that counts each status but ok as a failure understates the strategies that were run less. Slicewise reads
{_UNMEASURED} as unknown here, because description.txt names it as the unmeasured_runstatus.

Problems and strategies with no measured run are left out. The cost of features is not recorded.
The folds of cv.arff keep each family of problems whole.
"""


def _row(name: str, values: Sequence[object]) -> str:
    """Formats the row of an instance's only repetition. NaN is written as a missing value."""
    return ",".join([quoted(name), "1", *("?" if value != value else str(value) for value in values)]) + "\n"


def _run_rows(table: RunTable, known: Bools, strategies: Ints, names: Sequence[str], cutoff: float) -> Iterator[str]:
    """Yields the rows of `algorithm_runs.arff` one problem at a time, as all the placeholders may not fit in memory."""
    algorithms = [quoted(table.strategies[row].name) for row in strategies.tolist()]
    placeholders = [f"{algorithm},{cutoff},{_UNMEASURED}\n" for algorithm in algorithms]
    for problem in np.flatnonzero(known.any(axis=0)).tolist():
        rows = placeholders.copy()
        measured = np.flatnonzero(known[strategies, problem])
        cells = strategies[measured], problem
        state, time = table.state[cells], table.time[cells]
        solved = (state == Cell.SOLVED) & (time <= np.float32(cutoff))
        status = np.select([solved, state == Cell.FAILED], ["ok", "other"], "timeout")
        seconds = np.where(solved, time.astype(float).round(6), cutoff).clip(max=cutoff)
        for index, spent, word in zip(measured.tolist(), seconds.tolist(), status.tolist(), strict=True):
            rows[index] = f"{algorithms[index]},{spent},{word}\n"
        start = f"{quoted(names[problem])},1,"
        yield start + start.join(rows)


def write_aslib(run_set: RunSet, name: str, cutoff: float, goal: Goal, folder: Path) -> int:
    """Writes the scenario `name` to `folder`, and returns the number of measured runs in it.

    A cell (strategy, problem) is measured if its result at `cutoff` is known. ASlib needs every cell, so each other one
    gets a placeholder row. `goal` says which answers count as solved.
    """
    table = run_set.table(goal)
    known = (table.state >= Cell.FAILED) | (table.time >= np.float32(cutoff))
    if not (measured := int(np.count_nonzero(known))):
        raise InputError(f"no run has a known result at the cutoff of {cutoff:g} s; choose a shorter --budget")
    names = run_set.problems
    strategies = np.flatnonzero(known.any(axis=1))
    attributes = {"algorithm": "STRING", "runtime": "NUMERIC", "runstatus": _STATUSES}
    write_table(folder / "algorithm_runs.arff", attributes, _run_rows(table, known, strategies, names, cutoff))

    kept = np.flatnonzero(known.any(axis=0)).tolist()
    taken = {ID, REPETITION}
    features = [attribute_name(feature, taken) for feature in run_set.feature_names]
    values = (_row(names[p], run_set.features[p].tolist()) for p in kept)
    write_table(folder / "feature_values.arff", dict.fromkeys(features, "NUMERIC"), values)
    write_table(folder / "feature_runstatus.arff", {_STEP: ["ok"]}, (_row(names[p], ["ok"]) for p in kept))
    folds = folds_of(np.unique(run_set.families, return_inverse=True)[1][kept], _FOLDS, np.random.default_rng(0))
    rows = (_row(names[p], [fold + 1]) for p, fold in zip(kept, folds.tolist(), strict=True))
    write_table(folder / "cv.arff", {"fold": "NUMERIC"}, rows)
    description = {
        "scenario_id": name,
        "performance_measures": ["runtime"],
        "maximize": [False],
        "performance_type": ["runtime"],
        "algorithm_cutoff_time": cutoff,
        "unmeasured_runstatus": _UNMEASURED,
        **dict.fromkeys(("algorithm_cutoff_memory", "features_cutoff_time", "features_cutoff_memory"), "?"),
        "features_deterministic": features,
        "features_stochastic": [],
        "number_of_feature_steps": 1,
        "default_steps": [_STEP],
        "feature_steps": {_STEP: {"provides": list(features)}},  # a copy, or YAML would write an alias
        "metainfo_algorithms": {
            s.name: {"configuration": " ".join(map("=".join, s.options.items())), "deterministic": True}
            for s in (table.strategies[row] for row in strategies.tolist())
        },
    }
    (folder / "description.txt").write_text(yaml.safe_dump(description, sort_keys=False))
    readme = _readme(name, cutoff, len(strategies), len(kept), measured)
    (folder / "readme.txt").write_text(readme, encoding="utf-8", errors="replace")
    return measured
