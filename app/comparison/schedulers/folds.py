"""Fitting and scoring each scheduler on each fold."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from slicewise.app.comparison.schedulers.benchmark import Benchmark
from slicewise.app.system.parallel import in_processes
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.selection.base import Scores, score
from slicewise.optimizer.selection.registry import fit_scheduler
from slicewise.optimizer.selection.scenario import Scenario

ORACLE, SINGLE_BEST = "oracle", "single-best"


@dataclass
class MethodScores:
    """The results of one scheduler on one benchmark."""

    scores: Scores
    settings: dict[int, dict[str, Any]] = field(default_factory=dict)  # by fold
    cpu_seconds: float = 0.0


def _oracle(test: Scenario) -> Scores:
    """Scores the virtual best solver, which has each problem's fastest known solve and pays for no features."""
    ones = np.ones(len(test), int)
    return Scores(test.record.solve.min(axis=0), ones, ones, ones > 0)


def _run(benchmarks: Sequence[Benchmark], seed: int, case: tuple[int, str, int]) -> MethodScores:
    index, method, fold = case
    scenario, folds = benchmarks[index].scenario, benchmarks[index].folds
    started = time.process_time()
    if method == ORACLE:
        return MethodScores(_oracle(scenario.on(folds == fold)))
    with threadpool_limits(1):  # the cores are shared out by fold
        scheduler = fit_scheduler(method, scenario.on(folds != fold), 1000 * seed + fold)
        scores = score(scheduler, scenario.on(folds == fold))
    return MethodScores(scores, {fold: scheduler.settings}, time.process_time() - started)


def cross_validate(
    benchmarks: Sequence[Benchmark], methods: Sequence[str], seed: int, jobs: int, watcher: Watcher
) -> list[dict[str, MethodScores]]:
    """Returns, for each benchmark, the scores of each method. A problem is scored by the fit without its fold."""
    results = [
        {
            method: MethodScores(Scores(*(np.zeros(len(b.folds), kind) for kind in (float, int, int, bool))))
            for method in methods
        }
        for b in benchmarks
    ]
    cases = [
        (index, method, fold)
        for index, benchmark in enumerate(benchmarks)
        for method in methods
        for fold in np.unique(benchmark.folds[benchmark.folds >= 0]).tolist()
    ]
    watcher.begin("Cross-validating", len(cases))
    for done, ((index, method, fold), part) in enumerate(in_processes(partial(_run, benchmarks, seed), cases, jobs), 1):
        whole = results[index][method]
        for column, values in zip(whole.scores, part.scores, strict=True):
            column[benchmarks[index].folds == fold] = values
        whole.settings |= part.settings
        whole.cpu_seconds += part.cpu_seconds
        watcher.update(done, f"{benchmarks[index].name}, {method}")
    return results
