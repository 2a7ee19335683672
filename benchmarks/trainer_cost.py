"""The time and memory of one refit and one batch of proposals, on a large table.

    python benchmarks/trainer_cost.py [METHOD]

The table has 15,000 generated problems, 1,000 strategies of E's space and 1,000,000 runs.
"""

import resource
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from slicewise.optimizer.runs.table import STATUSES, Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Status
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover

PROBLEMS = 15_000
STRATEGIES = 1000
RUNS = 1_000_000
FEATURES = 40
BUDGET = 30

rng = np.random.default_rng(0)
space = load_prover("e").space(Needs())
strategies = list(dict.fromkeys(space.sample(2 * STRATEGIES, rng)))[:STRATEGIES]
features = rng.normal(size=(PROBLEMS, FEATURES))
tastes = rng.normal(size=(STRATEGIES, 4))
row, column = np.divmod(rng.choice(STRATEGIES * PROBLEMS, RUNS, replace=False), PROBLEMS)
seconds = np.exp(1 + 4 * features[column, 4] + (features[column, :4] * tastes[row]).sum(axis=1) + rng.normal(size=RUNS))
limit = BUDGET / 2.0 ** rng.integers(2, 7, RUNS)
status = np.where(seconds <= limit, STATUSES.index(Status.PROVED), STATUSES.index(Status.TIMEOUT))
table = RunTable(features)
table.add(Runs(strategies, row, column, status, np.minimum(seconds, limit), limit))

task = Task(Frame(BUDGET, 0.01), space, [], [], 2 * table.seconds, 0)
trainer = Method.parse(sys.argv[1] if len(sys.argv) > 1 else "smbo").start(task, table)
with threadpool_limits(1):
    started = time.perf_counter()
    trials = trainer.ask(table.seconds).trials
    elapsed = time.perf_counter() - started
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
print(f"{len(trials)} proposals in {elapsed:.1f} s on one core; the process peaked at {peak:.2f} GB")
