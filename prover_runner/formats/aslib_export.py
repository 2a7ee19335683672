"""Writing a run set as an ASlib scenario."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import arff
import numpy as np
import yaml

from slicewise.optimizer.arrays import Bools, Ints
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.statistics.splits import folds_of
from slicewise.optimizer.values import Goal
from slicewise.prover_runner.formats.aslib import attribute_name
from slicewise.prover_runner.formats.run_sets import RunSet

FILES = (
    "description.txt",
    "algorithm_runs.arff",
    "feature_values.arff",
    "feature_runstatus.arff",
    "cv.arff",
    "readme.txt",
)
_STATUSES = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]
_UNMEASURED = "not_applicable"
_STEP, _FOLDS = "syntax", 10
_README = """\
The runs of the Slicewise campaign {name}: {algorithms} strategies on {instances} problems, cut off at {cutoff:g} s.

{measured} rows of algorithm_runs.arff are measured, and {unmeasured} are not. ASlib needs a row for every pair
of instance and algorithm, but a campaign runs only some pairs.

runstatus       meaning
ok              Solved in the runtime given.
timeout         Not solved within the cutoff.
other           Ended without the answer sought: it gave up, crashed or ran out of memory. The runtime is the cutoff.
{marker}  NOT MEASURED: never run, or stopped before the cutoff. The runtime is the cutoff, as a placeholder.

A tool that counts each status but ok as a failure understates the strategies that were run less. Slicewise reads
{marker} as unknown here, because description.txt names it as the unmeasured_runstatus.

Problems and strategies with no measured run are left out. The cost of features is not recorded.
The folds of cv.arff keep each family of problems whole.
"""


def _quoted(name: str) -> str:
    """Bare, `?` would be a missing value, and `{` would open a sparse row."""
    text: str = arff.encode_string(name)
    return f"'{text}'" if text in ("", "?") or text.startswith("{") else text


def _row(name: str, values: Sequence[object]) -> str:
    return ",".join([_quoted(name), "1", *("?" if value != value else str(value) for value in values)]) + "\n"


def _write(path: Path, attributes: Mapping[str, Any], rows: Iterable[str]) -> None:
    columns = [("instance_id", "STRING"), ("repetition", "NUMERIC"), *attributes.items()]
    with path.open("w", encoding="utf-8", errors="replace") as file:
        arff.dump({"relation": path.stem, "attributes": columns}, file)
        file.writelines(rows)


def _run_rows(table: RunTable, known: Bools, strategies: Ints, names: Sequence[str], cutoff: float) -> Iterator[str]:
    """The rows of one problem at a time, as those of a sparse campaign would not fit in memory."""
    algorithms = [_quoted(table.strategies[row].name) for row in strategies.tolist()]
    placeholders = [f"{algorithm},{cutoff},{_UNMEASURED}\n" for algorithm in algorithms]
    for problem in np.flatnonzero(known.any(axis=0)).tolist():
        rows, measured = placeholders.copy(), np.flatnonzero(known[strategies, problem])
        cells = strategies[measured], problem
        state, time = table.state[cells], table.time[cells]
        solved = (state == Cell.SOLVED) & (time <= np.float32(cutoff))
        status = np.select([solved, state == Cell.FAILED], ["ok", "other"], "timeout")
        seconds = np.where(solved, time.astype(float).round(6), cutoff).clip(max=cutoff)
        for index, spent, word in zip(measured.tolist(), seconds.tolist(), status.tolist(), strict=True):
            rows[index] = f"{algorithms[index]},{spent},{word}\n"
        start = f"{_quoted(names[problem])},1,"
        yield start + start.join(rows)


def write_aslib(run_set: RunSet, name: str, cutoff: float, goal: Goal, folder: Path) -> int:
    """Returns the number of runs written: one for each cell that is known up to the cutoff.

    The format allows no gaps, so each other cell gets a row that is marked as not measured.
    """
    table = RunTable(run_set.features, goal)
    table.add(run_set.runs)
    known = (table.state >= Cell.FAILED) | (table.time >= np.float32(cutoff))
    if not (measured := int(np.count_nonzero(known))):
        raise InputError(f"no run has a known result at the cutoff of {cutoff:g} s; choose a shorter --budget")
    names, strategies = run_set.problems, np.flatnonzero(known.any(axis=1))
    runs = _run_rows(table, known, strategies, names, cutoff)
    _write(folder / FILES[1], {"algorithm": "STRING", "runtime": "NUMERIC", "runstatus": _STATUSES}, runs)

    kept, taken = np.flatnonzero(known.any(axis=0)).tolist(), {"instance_id", "repetition"}
    features = [attribute_name(feature, taken) for feature in run_set.feature_names]
    values = (_row(names[p], run_set.features[p].tolist()) for p in kept)
    _write(folder / FILES[2], dict.fromkeys(features, "NUMERIC"), values)
    _write(folder / FILES[3], {_STEP: ["ok"]}, (_row(names[p], ["ok"]) for p in kept))
    folds = folds_of(np.unique(run_set.families, return_inverse=True)[1][kept], _FOLDS, np.random.default_rng(0))
    rows = (_row(names[p], [fold + 1]) for p, fold in zip(kept, folds.tolist(), strict=True))
    _write(folder / FILES[4], {"fold": "NUMERIC"}, rows)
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
        "feature_steps": {_STEP: {"provides": list(features)}},
        "metainfo_algorithms": {
            s.name: {"configuration": " ".join(map("=".join, s.options.items())), "deterministic": True}
            for s in (table.strategies[row] for row in strategies.tolist())
        },
    }
    (folder / FILES[0]).write_text(yaml.safe_dump(description, sort_keys=False))
    readme = _README.format(
        name=name,
        algorithms=len(strategies),
        instances=len(kept),
        cutoff=cutoff,
        measured=measured,
        unmeasured=len(strategies) * len(kept) - measured,
        marker=_UNMEASURED,
    )
    (folder / FILES[5]).write_text(readme, encoding="utf-8", errors="replace")
    return measured
