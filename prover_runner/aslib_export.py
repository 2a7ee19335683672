"""Writing a run set as an ASlib scenario."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import arff
import numpy as np
import yaml

from optimizer.holdout import folds_of
from optimizer.table import Cell, RunTable
from optimizer.values import Goal
from prover_runner.run_sets import RunSet

FILES = ("description.txt", "algorithm_runs.arff", "feature_values.arff", "feature_runstatus.arff", "cv.arff")
_STATUSES = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]
_STEP, _FOLDS = "syntax", 10


def _write(path: Path, attributes: Mapping[str, Any], rows: Iterable[Sequence[object]]) -> None:
    columns = [("instance_id", "STRING"), ("repetition", "NUMERIC"), *attributes.items()]
    with path.open("w", encoding="utf-8", errors="replace") as file:
        arff.dump({"relation": path.stem, "attributes": columns, "data": list(rows)}, file)


def write_aslib(run_set: RunSet, name: str, cutoff: float, goal: Goal, folder: Path) -> int:
    """Returns the number of runs written: one for each cell that is known up to the cutoff."""
    table = RunTable(run_set.features, goal)
    table.add(run_set.runs)
    solved = (table.state == Cell.SOLVED) & (table.time <= np.float32(cutoff))
    known = (table.state >= Cell.FAILED) | (table.time >= np.float32(cutoff))
    problem, strategy = np.nonzero(known.T)
    status = np.select([solved, table.state == Cell.FAILED], ["ok", "other"], "timeout")[strategy, problem]
    seconds = np.where(solved, table.time.astype(float).round(6), cutoff)[strategy, problem].clip(max=cutoff)
    names, algorithms = run_set.problems, [strategy.name for strategy in table.strategies]
    cells = zip(problem.tolist(), strategy.tolist(), seconds.tolist(), status.tolist(), strict=True)
    runs = ((names[column], 1, algorithms[row], time, word) for column, row, time, word in cells)
    _write(folder / FILES[1], {"algorithm": "STRING", "runtime": "NUMERIC", "runstatus": _STATUSES}, runs)

    kept, features = np.unique(problem).tolist(), list(run_set.feature_names)
    _write(
        folder / FILES[2],
        dict.fromkeys(features, "NUMERIC"),
        ((names[p], 1, *run_set.features[p].tolist()) for p in kept),
    )
    _write(folder / FILES[3], {_STEP: ["ok"]}, ((names[p], 1, "ok") for p in kept))
    folds = folds_of(np.unique(run_set.families, return_inverse=True)[1][kept], _FOLDS, np.random.default_rng(0))
    _write(
        folder / FILES[4],
        {"fold": "NUMERIC"},
        ((names[p], 1, f + 1) for p, f in zip(kept, folds.tolist(), strict=True)),
    )
    description = {
        "scenario_id": name,
        "performance_measures": ["runtime"],
        "maximize": [False],
        "performance_type": ["runtime"],
        "algorithm_cutoff_time": cutoff,
        **dict.fromkeys(("algorithm_cutoff_memory", "features_cutoff_time", "features_cutoff_memory"), "?"),
        "features_deterministic": features,
        "features_stochastic": [],
        "number_of_feature_steps": 1,
        "default_steps": [_STEP],
        "feature_steps": {_STEP: {"provides": list(features)}},
        "metainfo_algorithms": {
            s.name: {"configuration": " ".join(map("=".join, s.options.items())), "deterministic": True}
            for s in (table.strategies[row] for row in np.unique(strategy))
        },
    }
    (folder / FILES[0]).write_text(yaml.safe_dump(description, sort_keys=False))
    return len(problem)
