"""Runs a `slicewise optimize` command and reports the share of its CPU time that went to provers.

Usage: python benchmarks/cpu_share.py PROBLEMS --prover e --budget 10s --train-time 5m
The store is a new one and nothing is held out, so the total is start-up, reading, training and delivery.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.app.store.runs import load_runs
from slicewise.optimizer.values import Status


def main(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        store = str(Path(folder, "store.db"))
        command = [sys.executable, "-m", "slicewise", "optimize", *arguments, "--holdout", "0", "--db", store, "--json"]
        started = time.monotonic()
        result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        wall = time.monotonic() - started
        runs = load_runs(Campaign.named(Database(store), result["name"]))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    total, provers = usage.ru_utime + usage.ru_stime, result["prover_seconds"] + result["check_seconds"]
    overshoot = 1000 * (runs.seconds - runs.limit)[runs.has_status([Status.TIMEOUT])]
    print(f"{result['runs']} runs, mean {runs.seconds.mean():.3f} s, median limit {np.median(runs.limit):.3f} s")
    print(f"provers {provers:.0f} of {total:.0f} CPU seconds ({provers / total:.1%}), in {wall:.0f} s of wall time")
    print("past the limit, ms (least, median, 99.9%, most):", np.quantile(overshoot, [0, 0.5, 0.999, 1]).round(1))
    print(f"{np.count_nonzero(abs(overshoot) > 20)} of {len(overshoot)} timeouts are more than 20 ms off")


if __name__ == "__main__":
    main(*sys.argv[1:])
