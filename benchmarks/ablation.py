"""What each ingredient of `smbo` gives, on the development seeds.

    python benchmarks/ablation.py RUNSET...

Each variant takes one ingredient out through the method's options. The first line is the default's held-out coverage.
The others are each variant's change to it, paired by seed and averaged over the train times.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from replays import DEVELOPMENT_SEEDS, contest_on, points, run

from slicewise.app.comparison.trainers.cells import Case
from slicewise.app.comparison.trainers.report import estimate

TRAIN_TIMES = (250, 4000)
VARIANTS = {
    "undirected sampling": "smbo,sampling=undirected",
    "no weighting by doubt": "smbo,trainer.least_doubt=1",
    "random challengers": "smbo,trainer.search_width=1,trainer.search_steps=1,trainer.from_schedule=0",
    "no shrunk horizons": "smbo,trainer.horizon=1e9,scheduling.horizon_scale=1e9",
    "no discount on unseen cells": "smbo,scheduling.unseen_weight=1",
}


def coverage(run_set: Path, method: str) -> np.ndarray:
    """Returns the held-out coverage for each seed."""
    cases = [Case(method, time, seed) for seed in DEVELOPMENT_SEEDS for time in TRAIN_TIMES]
    with tempfile.TemporaryDirectory() as scratch:
        scores = run(contest_on(run_set), cases, Path(scratch))
    return np.reshape([scores[case].coverage for case in cases], (-1, len(TRAIN_TIMES))).mean(axis=1)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        default = coverage(path, "smbo")
        print(f"{path.name}: {points(estimate(default), '.2f')}", flush=True)
        for variant, method in VARIANTS.items():
            print(f"  {variant}: {points(estimate(coverage(path, method) - default))}", flush=True)
