"""How well each model predicts cells that it has not seen.

    python benchmarks/model_quality.py RUNSET BUDGET

Half the families and a quarter of the strategies get no runs. The rest get 20,000 random runs, with limits of 1/64 to
1/4 of the budget. The question is whether a cell is solved within an eighth of the budget. Calibration error is the
mean gap between chance and frequency over ten equal groups.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.calibration import calibration_curve
from sklearn.metrics import log_loss

from slicewise.app.comparison.trainers.report import estimate
from slicewise.optimizer.model.registry import fit_model
from slicewise.optimizer.runs.table import Runs, RunTable
from slicewise.optimizer.settings import ModelSettings
from slicewise.optimizer.values import ANSWERS, Trial
from slicewise.prover_runner.execution.replay import Replay
from slicewise.prover_runner.formats.run_sets import read_run_set

SEEDS = range(100, 105)
RUNS = 20_000
PROBLEMS = 1500  # the most that get runs
TESTED = 400  # the most seen problems, and the most unseen ones, that are predicted

run_set = read_run_set(Path(sys.argv[1]))
budget = float(sys.argv[2])
runs = run_set.runs
replay = Replay(run_set)
results = defaultdict(list)
truth = np.zeros((len(runs.strategies), len(run_set.problems)), bool)
truth[runs.strategy, runs.problem] = runs.has_status(ANSWERS) & (runs.seconds <= budget / 8)
for seed in SEEDS:
    rng = np.random.default_rng(seed)
    seen, unseen = (rng.permutation(side) for side in run_set.split(0.5, seed))
    new, old = np.split(rng.permutation(len(truth)), [len(truth) // 4])
    seen = seen[:PROBLEMS]
    cells = rng.choice(len(old) * len(seen), min(RUNS, len(old) * len(seen) // 2), replace=False)
    made = []
    for row, problem in zip(old[cells % len(old)], seen[cells // len(old)].tolist(), strict=True):
        trial = Trial(problem, runs.strategies[row], budget / 2.0 ** rng.integers(2, 7))
        limit, outcome = replay.run(problem, trial.strategy, trial.limit)
        made.append((replace(trial, limit=limit), outcome))
    table = RunTable(run_set.features)
    table.add(Runs.of(made))
    was_run = np.zeros_like(truth)
    was_run[old[cells % len(old)], seen[cells // len(old)]] = True
    seen, unseen = seen[:TESTED], unseen[:TESTED]
    parts = {"cells": (old, seen), "problems": (old, unseen), "strategies": (new, seen), "both": (new, unseen)}
    for name in ("forest", "survival", "gp"):
        model = fit_model(ModelSettings(name), table, budget, rng, np.concatenate([seen, unseen]))
        for part, (rows, columns) in parts.items():
            hazards = model.hazards([runs.strategies[row] for row in rows], columns)
            kept = ~was_run[np.ix_(rows, columns)]
            chance = np.clip(1 - np.exp(-hazards @ model.bins.exposure(np.array(budget / 8))), 1e-4, 1 - 1e-4)[kept]
            solved = truth[np.ix_(rows, columns)][kept]
            frequency, predicted = calibration_curve(solved, chance, n_bins=10, strategy="quantile")
            results[part, name].append((log_loss(solved, chance), np.abs(frequency - predicted).mean()))
            if name == "forest":
                constant = np.full(len(solved), truth[was_run].mean())
                results[part, "constant"].append((log_loss(solved, constant), abs(solved.mean() - constant[0])))

for (part, name), rows in sorted(results.items()):
    shown = [f"{e['mean']:.3f} ± {e['interval'][1] - e['mean']:.3f}" for e in map(estimate, zip(*rows, strict=True))]
    print(f"unseen {part:11}{name:9} log loss {shown[0]}, calibration error {shown[1]}")
