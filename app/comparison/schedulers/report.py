"""The figures and files of a cross-validation."""

import html
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from slicewise.app.comparison.schedulers.benchmark import Benchmark
from slicewise.app.comparison.schedulers.folds import ORACLE, SINGLE_BEST, MethodScores
from slicewise.optimizer.arrays import Bools
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.statistics.splits import permutation_test
from slicewise.prover_runner.formats.run_sets import escape_formula

Document = dict[str, Any]
Results = Mapping[str, MethodScores]
FILES = ("instances.csv", "settings.json", "cactus.html")
_PERMUTATIONS, _LEVEL = 100_000, 0.05
_AVERAGED = ("gap", "par10", "schedule_size", "position")
_CACTUS_POINTS = 500


def _decided(results: Results) -> Bools:
    return np.logical_and.reduce([result.scores.decided for result in results.values()])


def describe(benchmark: Benchmark, results: Results, seed: int) -> Document:
    """Returns one benchmark's figures. They use only the problems that the record decides for every method."""
    cutoff, tested = benchmark.scenario.cutoff, benchmark.folds >= 0
    decided = _decided(results)
    if not decided.any():
        raise InputError(f"{benchmark.name}: its runs are too sparse to decide any problem for all the methods")
    par10 = {method: result.scores.par10(cutoff)[decided] for method, result in results.items()}
    means = {method: float(values.mean()) for method, values in par10.items()}
    best = min(means.keys() - {ORACLE}, key=lambda method: (means[method], method))
    span = means[SINGLE_BEST] - means[ORACLE]
    differences = np.array([values - par10[best] for values in par10.values()])
    differences[list(par10).index(ORACLE)] = 0
    p_values = permutation_test(differences, _PERMUTATIONS, np.random.default_rng(seed)).tolist()
    methods = {}
    for (method, result), p_value in zip(results.items(), p_values, strict=True):
        seconds, size, position, _ = (column[decided] for column in result.scores)
        methods[method] = {
            "gap": (means[SINGLE_BEST] - means[method]) / span if span > 0 else None,
            "par10": means[method],
            "solved": int(np.isfinite(seconds).sum()),
            "schedule_size": float(size.mean()),
            "position": float(position[position > 0].mean()) if position.any() else None,
            "p_value": None if method == ORACLE else p_value,
            "worse_than_best": p_value < _LEVEL,
            "undecided": int((tested & ~result.scores.decided).sum()),
            "cpu_seconds": result.cpu_seconds,
        }
    return {
        "name": benchmark.name,
        "cutoff": cutoff,
        "problems": int(decided.sum()),
        "unsolvable": benchmark.dropped,
        "undecided": int((tested & ~decided).sum()),
        "notes": benchmark.notes,
        "best": best,
        "methods": methods,
    }


def overall(scenarios: Sequence[Document]) -> Document:
    """Returns each method's means and sums over the scenarios."""
    if len(scenarios) == 1:
        return scenarios[0]["methods"]
    methods: Document = {}
    for method in scenarios[0]["methods"]:
        rows = [scenario["methods"][method] for scenario in scenarios]
        known = {key: [row[key] for row in rows if row[key] is not None] for key in _AVERAGED}
        methods[method] = {key: fmean(values) if values else None for key, values in known.items()}
        methods[method] |= {key: sum(row[key] for row in rows) for key in ("solved", "undecided", "cpu_seconds")}
    return methods


def _instances(benchmark: Benchmark, method: str, result: MethodScores) -> Any:
    seconds, size, position, decided = result.scores
    columns = {
        "scenario": escape_formula(benchmark.name),
        "problem": [escape_formula(name) for name in benchmark.problems],
        "fold": benchmark.folds,
        "method": escape_formula(method),
        "status": np.select([~decided, np.isfinite(seconds)], ["undecided", "solved"], "unsolved"),
        "par10": np.where(decided, result.scores.par10(benchmark.scenario.cutoff), np.nan),
        "schedule_size": size,
        "position": position,
    }
    return pd.DataFrame(columns)[benchmark.folds >= 0]


def _cactus(benchmarks: Sequence[Benchmark], results: Sequence[Results]) -> Any:

    figure = make_subplots(len(benchmarks), subplot_titles=[html.escape(benchmark.name) for benchmark in benchmarks])
    for row, by_method in enumerate(results, 1):
        for index, (method, result) in enumerate(by_method.items()):
            seconds = np.sort(result.scores.seconds[_decided(by_method) & np.isfinite(result.scores.seconds)])
            shown = np.unique(np.linspace(0, len(seconds) - 1, min(len(seconds), _CACTUS_POINTS)).astype(int))
            name, colour = html.escape(method), qualitative.Dark24[index % len(qualitative.Dark24)]
            style = {"name": name, "legendgroup": name, "showlegend": row == 1, "mode": "lines", "line_color": colour}
            figure.add_scatter(x=shown + 1, y=seconds[shown], row=row, col=1, **style)
    figure.update_xaxes(title="problems solved").update_yaxes(type="log", title="seconds")
    return figure.update_layout(template="plotly_white", height=100 + 420 * len(benchmarks))


def write_files(folder: Path, benchmarks: Sequence[Benchmark], results: Sequence[Results]) -> None:
    pairs = list(zip(benchmarks, results, strict=True))
    instances, settings, cactus = (folder / name for name in FILES)
    tables = [_instances(benchmark, *entry) for benchmark, by_method in pairs for entry in by_method.items()]
    pd.concat(tables).to_csv(instances, index=False, float_format="%.9g", errors="replace")
    chosen = [
        {"scenario": benchmark.name, "method": method, "fold": fold, "settings": values}
        for benchmark, by_method in pairs
        for method, result in by_method.items()
        for fold, values in sorted(result.settings.items())
    ]
    settings.write_text(json.dumps(chosen, indent=1, default=str) + "\n")
    _cactus(benchmarks, results).write_html(cactus)
