"""Vampire's own portfolios, or schedule files, on the problems that `optimize` holds out by default.

python benchmarks/portfolios.py PROBLEMS SECONDS PORTFOLIO|FILE...
"""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from app.settings import DEFAULT_HOLDOUT, DEFAULT_MEMORY_MB
from app.splitting import Selection, split_problems
from app.watch import Watcher
from prover_runner.provers import load_prover
from prover_runner.runner import Runner

split, seconds = split_problems(Selection([Path(sys.argv[1])], DEFAULT_HOLDOUT), 0, Watcher()), sys.argv[2]
held_out, prover = split.problems[len(split.training) :], load_prover("vampire")
with Runner(prover, DEFAULT_MEMORY_MB) as runner, ThreadPoolExecutor(2) as threads:
    for portfolio in sys.argv[3:]:
        mode = ["--mode", "casc"] if portfolio == "casc" else ["--mode", "portfolio", "--schedule", portfolio]
        if Path(portfolio).is_file():
            mode = ["--mode", "portfolio", "--schedule", "file", "--schedule_file", str(Path(portfolio).absolute())]
        command = [prover.binary, "--proof", "off", *mode, "-t", seconds]
        outcomes = threads.map(partial(runner.run, command, limit=float(seconds)), held_out)
        counts = Counter(outcome.status.value for outcome in outcomes)
        print(f"{portfolio} at {seconds} s, of {len(held_out)}: {dict(counts.most_common())}", flush=True)
