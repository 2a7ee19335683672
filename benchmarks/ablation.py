"""What each ingredient of `smbo` gives, on the development seeds.

    python benchmarks/ablation.py RUNSET...

Each variant takes one ingredient out, mostly by changing a constant. Its loss is paired with the default by seed and
averaged over the train times.
"""

import multiprocessing
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np
from replays import DEVELOPMENT_SEEDS, contest_on, points

from slicewise.app.comparison.trainers.cells import Case
from slicewise.app.comparison.trainers.report import estimate
from slicewise.prover_runner.processes.cores import core_count

TRAIN_TIMES = (250, 4000)
SEARCH = {"trainers.challengers._WIDTH": 1, "trainers.challengers._STEPS": 1, "trainers.challengers._FROM_PARENT": 0}
VARIANTS = {
    "default": ("smbo", {}),
    "undirected sampling": ("smbo,sampling=undirected", {}),
    "no weighting by doubt": ("smbo", {"trainers.acquisition._LEAST_DOUBT": 1}),
    "random challengers": ("smbo", SEARCH),
    "no shrunk horizons": ("smbo", {"trainers.smbo._HORIZON": 1e9, "scheduling.modelled._HORIZONS": np.full(4, 1e9)}),
    "no discount on unseen cells": ("smbo", {"scheduling.modelled._UNSEEN_WEIGHT": 1.0}),
}
contests = {Path(path).name: contest_on(Path(path)) for path in sys.argv[1:]}


def coverage(name: str, variant: str, seed: int) -> float:
    method, constants = VARIANTS[variant]
    with ExitStack() as patches:
        for constant, value in constants.items():
            patches.enter_context(patch(f"slicewise.optimizer.{constant}", value))
        return fmean(contests[name].score(Case(method, time, seed)).coverage for time in TRAIN_TIMES)


with multiprocessing.get_context("fork").Pool(core_count()) as workers:
    default: dict[str, list[float]] = {}
    for variant in VARIANTS:
        rows = {
            name: workers.starmap(coverage, [(name, variant, s) for s in DEVELOPMENT_SEEDS], 1) for name in contests
        }
        shown = (f"{name} {points(estimate(np.subtract(row, default.get(name, 0))))}" for name, row in rows.items())
        print(f"{variant}: {', '.join(shown)}", flush=True)
        default = default or rows
