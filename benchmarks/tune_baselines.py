"""Finds each baseline's best setting for each train time, on the development seeds.

    python benchmarks/tune_baselines.py RUNSET

From the defaults, it halves or doubles one option at a time for as long as held-out coverage rises. Hydra is tuned with
random challengers, and SMAC takes the same settings. The winners go to results/NAME/settings.json.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from replays import BUDGET, DEVELOPMENT_SEEDS, TRAIN_TIMES, contest_on, results_of, run

from slicewise.app.comparison.trainers.cells import Case
from slicewise.optimizer.trainers.registry import Method

BASELINES = ("random", "spider", "hydra-smac,challengers=random")
LARGEST = {"limit": 1, "cutoff": 1, "search": 0.5}


def written(baseline: str, setting: dict[str, float]) -> str:
    """Returns the setting as `--method` text."""
    return ",".join([baseline, *(f"{option}={value:g}" for option, value in setting.items())])


def moved(option: str, value: float, factor: float) -> float:
    """Returns the value times `factor`, rounded and within the option's range."""
    if isinstance(value, int):
        return max(round(value * factor), 1)
    return min(float(f"{value * factor:.2g}"), LARGEST[option])


def start(baseline: str, train_time: float) -> dict[str, float]:
    """Returns the baseline's default setting, rounded."""
    defaults = Method.parse(baseline).trainer.defaults(train_time, BUDGET)
    return {option: moved(option, value, 1) for option, value in defaults.items()}


def neighbours(baseline: str, setting: dict[str, float]) -> dict[str, dict[str, float]]:
    """Returns the setting itself and those with one option halved or doubled, by their `--method` text."""
    found = (setting | {name: moved(name, setting[name], factor)} for factor in (1, 0.5, 2) for name in setting)
    return {written(baseline, rival): rival for rival in found}


if __name__ == "__main__":
    run_set = Path(sys.argv[1])
    contest = contest_on(run_set)
    best = {(baseline, time): start(baseline, time) for baseline in BASELINES for time in TRAIN_TIMES}
    climbing = list(best)
    with tempfile.TemporaryDirectory() as scratch:
        while climbing:
            rivals = {(baseline, time): neighbours(baseline, best[baseline, time]) for baseline, time in climbing}
            rows = {(m, key[1]): [Case(m, key[1], s) for s in DEVELOPMENT_SEEDS] for key in rivals for m in rivals[key]}
            scores = run(contest, [case for row in rows.values() for case in row], Path(scratch))
            for key, settings in rivals.items():
                means = {method: fmean(scores[case].coverage for case in rows[method, key[1]]) for method in settings}
                winner = max(means, key=means.__getitem__)
                if settings[winner] == best[key]:
                    climbing.remove(key)
                    print(f"{key[1]:6} s: {means[winner]:.2%} by {winner}", flush=True)
                best[key] = settings[winner]
    chosen = {name: {time: written(name, best[name, time]) for time in TRAIN_TIMES} for name in BASELINES}
    results_of(run_set).mkdir(parents=True, exist_ok=True)
    (results_of(run_set) / "settings.json").write_text(json.dumps(chosen, indent=1) + "\n")
