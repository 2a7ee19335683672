"""How much less prover time `smbo` needs than each baseline, on seeds that took no part in development.

    python benchmarks/protocol.py RUNSET

Cells are kept in results/NAME/cells.csv, and only missing ones are run. Delete the rows of a trainer that has changed.
"""

import json
import sys
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from replays import FRESH_SEEDS, TRAIN_TIMES, contest_on, points, results_of, run

from slicewise.app.comparison.trainers.cells import Case
from slicewise.app.comparison.trainers.report import curve, lead, shortened

RATIOS = (1, 2, 4, 20)
SMAC_TIMES, SMAC_SEEDS = TRAIN_TIMES[:3], FRESH_SEEDS[:8]
PLAIN_HYDRA = "hydra-smac,rounds=4,cutoff=0.25,search=0.5"

if __name__ == "__main__":
    run_set = Path(sys.argv[1])
    tuned = json.loads((results_of(run_set) / "settings.json").read_text())
    random, spider, hydra = ({int(time): method for time, method in best.items()} for best in tuned.values())
    smac = {time: hydra[time].replace(",challengers=random", "") for time in SMAC_TIMES}
    rivals = {
        "random": (random, FRESH_SEEDS),
        "spider": (spider, FRESH_SEEDS),
        "Hydra, random challengers": (hydra, FRESH_SEEDS),
        "Hydra+SMAC": (smac, SMAC_SEEDS),
        "Hydra+SMAC, 4 rounds at 7.5 s": (dict.fromkeys(SMAC_TIMES, PLAIN_HYDRA), SMAC_SEEDS),
    }
    ours = {shortened(time, ratio): "smbo" for time in TRAIN_TIMES for ratio in RATIOS}
    curves = {"smbo": (ours, FRESH_SEEDS), **rivals}
    cases = [Case(m, time, seed) for methods, seeds in curves.values() for seed in seeds for time, m in methods.items()]
    scores = run(contest_on(run_set), cases, results_of(run_set))

    print("Held-out coverage in %, with 95% intervals")
    for name, (methods, seeds) in curves.items():
        shown = (f"{point['train_time']:g} s: {points(point, '.1f')}" for point in curve(scores, methods, seeds))
        print(f"{name}: {'; '.join(shown)}")

    def mean(method: str, time: int) -> float:
        return fmean(scores[Case(method, time, seed)].coverage for seed in SMAC_SEEDS)

    better = {time: max(smac[time], PLAIN_HYDRA, hydra[time], key=lambda m: mean(m, time)) for time in SMAC_TIMES}
    rivals["the best Hydra at each time"] = (hydra | better, SMAC_SEEDS)
    print(f"\nThe lead of smbo in points, with {', '.join(f'1/{ratio}' for ratio in RATIOS)} of the time")
    for name, (methods, seeds) in rivals.items():
        print(f"{name}: {' | '.join(points(lead(scores, 'smbo', methods, ratio, seeds)) for ratio in RATIOS)}")

    print("\nWhat more time gives smbo")
    for less, more in pairwise(sorted(ours)):
        print(f"{less:g} to {more:g} s: {points(lead(scores, 'smbo', {less: 'smbo'}, less / more, FRESH_SEEDS))}")
    slowest = max(scores[Case("smbo", max(ours), seed)].wall_seconds for seed in FRESH_SEEDS)
    print(f"\nThe slowest replay of smbo to {max(ours):g} s took {slowest:.0f} s on one core")
