"""The speed of the schedulers, and held-out results for the objectives and for several cores.

python benchmarks/schedulers.py RUNSET...
"""

import sys
import time
from pathlib import Path

import numpy as np
from replays import BUDGET, HOLDOUT, points

from slicewise.app.comparison.trainers.report import estimate
from slicewise.optimizer.runs.simulator import Record, simulate
from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.scheduling.curves import Outlook
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.greedy import greedy
from slicewise.optimizer.scheduling.planner import Planner
from slicewise.optimizer.selection.auto.forest import grow_selector
from slicewise.optimizer.selection.auto.settings import AutoSettings
from slicewise.optimizer.values import Objective
from slicewise.prover_runner.formats.run_sets import RunSet, read_run_set

GRID, SEEDS = 0.01, range(100, 106)
CUTS = (0.3, 1, 3, 10, 30, 100, 300)


def informative(outlook: Outlook, budget: float) -> np.ndarray:
    return np.flatnonzero(outlook.solves_within(budget).any(axis=0))


def static_speed() -> None:
    rng, frame = np.random.default_rng(0), Frame(BUDGET, GRID)
    times = np.exp(
        rng.normal(3, 3, 8000) + rng.normal(size=(1000, 3)) @ rng.normal(size=(3, 8000)) + rng.normal(size=(1000, 8000))
    )
    for _ in range(2):  # the first loads the kernel
        started = time.perf_counter()
        failure = Outlook.measured(times, np.arange(8000)).cautious(frame, frame.lengths)
        slices = greedy(failure, frame.lengths, frame.steps, np.ones(8000), np.zeros(1000))
    print(f"greedy on 1,000 x 8,000, from the matrix: {time.perf_counter() - started:.2f} s for {len(slices)} slices")


def selector_speed(run_set: RunSet, record: Record) -> None:
    outlook = Outlook.measured(record.solve, np.arange(len(run_set.problems)))
    training = informative(outlook, BUDGET)[::2]
    selector, seconds = (
        grow_selector(
            outlook.on(training), run_set.features[training], BUDGET, AutoSettings(), np.random.default_rng(0)
        ),
        [],
    )
    for features in np.delete(run_set.features, training, axis=0)[:1000]:
        started = time.perf_counter()
        selector.schedule(features, [], BUDGET, GRID)
        seconds.append(time.perf_counter() - started)
    print("one problem's schedule: median {:.1f} ms, p95 {:.1f} ms".format(*1000 * np.quantile(seconds, [0.5, 0.95])))


def objectives(run_set: RunSet, record: Record, seed: int) -> dict[str, float]:
    training, held_out = map(np.array, run_set.split(HOLDOUT, seed))
    outlook = Outlook.measured(record.solve, np.unique(run_set.families, return_inverse=True)[1]).on(training)
    outlook, tested = outlook.on(informative(outlook, CUTS[-1])), record.on(held_out)

    def seconds(budget: float, objective: Objective, cuts: tuple[float, ...] = (), cores: int = 1) -> list[np.ndarray]:
        planner = Planner(
            outlook, Frame(budget, GRID, cores=cores), np.zeros(len(record.solve)), np.random.default_rng(0)
        )
        slices = [(row, steps * GRID) for row, steps in planner.plan(objective)]
        return [simulate(tested, [slices], cut + 1e-6, cores).seconds for cut in cuts or (budget,)]

    built = {cut: seconds(cut, Objective.COVERAGE)[0] for cut in CUTS}
    anytime, (quickest,) = seconds(CUTS[-1], Objective.ANYTIME, CUTS), seconds(BUDGET, Objective.TIME)
    results = {f"anytime at {cut} s": (got, built[cut]) for cut, got in zip(CUTS, anytime, strict=True)}
    results |= {f"{cores} cores": (seconds(BUDGET, Objective.COVERAGE, cores=cores)[0], built[30]) for cores in (2, 8)}
    results["least time"] = quickest, built[30]
    saved = 1 - quickest.clip(max=BUDGET).mean() / built[30].clip(max=BUDGET).mean()
    leads = {name: np.isfinite(ours).mean() - np.isfinite(theirs).mean() for name, (ours, theirs) in results.items()}
    return leads | {"least time, % of mean time saved": saved}


static_speed()
for path in map(Path, sys.argv[1:]):
    recorded = read_run_set(path)
    (table := RunTable(recorded.features)).add(recorded.runs)
    print(f"{path.name}; leads in points over the one-core coverage schedule for the same budget")
    selector_speed(recorded, Record.of(table))
    rows = [objectives(recorded, Record.of(table), seed) for seed in SEEDS]
    for name in rows[0]:
        print(f"  {name}: {points(estimate([row[name] for row in rows]))}", flush=True)
