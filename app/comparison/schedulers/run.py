"""A comparison of schedulers, from reading the scenarios to writing the report."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from slicewise.app.comparison.schedulers import report
from slicewise.app.comparison.schedulers.benchmark import find_benchmarks, load_benchmark
from slicewise.app.comparison.schedulers.folds import ORACLE, SINGLE_BEST, cross_validate
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.selection.registry import parse_scheduler
from slicewise.prover_runner.processes.cores import core_count


def compare_schedulers(
    paths: Sequence[Path],
    methods: Sequence[str],
    budget: float | None,
    folds: int | None,
    family: str | None,
    seed: int,
    out: Path | None,
    force: bool,
    jobs: int | None,
    watcher: Watcher,
) -> report.Document:
    """Does what `slicewise crossval` does with the same options, and returns its JSON document."""
    methods = list(dict.fromkeys([*("".join(method.split()) for method in methods), SINGLE_BEST, ORACLE]))
    for method in set(methods) - {ORACLE}:
        parse_scheduler(method)
    out = out or next(path for n in count(1) if not (path := Path("crossval" + f"-{n}" * (n > 1))).exists())
    if not force and (present := [out / name for name in report.FILES if (out / name).exists()]):
        raise InputError(f"{present[0]} exists; choose another --out, or replace it with --force")
    watcher.begin("Reading the runs", 1)
    benchmarks = [load_benchmark(folder, budget, folds, family, seed) for folder in find_benchmarks(paths)]
    out.mkdir(parents=True, exist_ok=True)
    results = cross_validate(benchmarks, methods, seed, jobs or core_count(), watcher)
    report.write_files(out, benchmarks, results)
    scenarios = [report.describe(*pair, seed) for pair in zip(benchmarks, results, strict=True)]
    return {"methods": report.overall(scenarios), "scenarios": scenarios, "seed": seed, "folder": str(out)}
