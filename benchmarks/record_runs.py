"""Records every cell of some Vampire strategies on some problems, as a run set for tuning.

    python benchmarks/record_runs.py PROBLEMS FOLDER

The problems that `optimize` holds out by default are never run. The strategies are the first that a campaign starts
from, built-in ones drawn at random, neighbours of the former, and samples of the space.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.drafts import live_draft
from app.settings import DEFAULT_HOLDOUT, DEFAULT_MEMORY_MB, Settings
from app.splitting import Selection
from app.store.database import Database
from app.watch import Watcher
from optimizer.table import Runs
from optimizer.values import Trial
from prover_runner.collection import collect
from prover_runner.provers import load_prover
from prover_runner.provers.base import Needs
from prover_runner.run_sets import RunSet, write_run_set
from prover_runner.runner import Runner

PROBLEMS, LIMIT, JOBS = 400, 0.1, 2
STARTERS, BUILT_IN, NEIGHBOURS, SAMPLES = 24, 32, 16, 8

rng, prover = np.random.default_rng(0), load_prover("vampire")
with tempfile.TemporaryDirectory() as scratch:
    selection = Selection([Path(sys.argv[1])], DEFAULT_HOLDOUT)
    draft = live_draft(Database(f"{scratch}/empty.db"), Settings(1, prover="vampire"), selection, (), (), Watcher())
training = [record for record in draft.problems if not record.held_out]
records = [training[index] for index in sorted(rng.permutation(len(training))[:PROBLEMS])]
problems = collect([Path(record.path) for record in records]).problems

space, starters = prover.space(Needs()), list(draft.runs.strategies[:STARTERS])
built_in = [found for settings in prover.built_in_settings(Needs()) if (found := space.strategy(settings))]
drawn = [built_in[index] for index in rng.permutation(len(built_in))[:BUILT_IN]]
neighbours = [space.neighbours(starter, 8, rng)[0] for starter in starters[:NEIGHBOURS]]
pool = list(dict.fromkeys(starters + drawn + neighbours + space.sample(SAMPLES, rng)))

trials = [Trial(problem, strategy, LIMIT) for problem in range(len(problems)) for strategy in pool]
with Runner(prover, DEFAULT_MEMORY_MB) as runner, ThreadPoolExecutor(JOBS) as threads:
    outcomes = list(threads.map(lambda t: runner.run(prover.command(t.strategy), problems[t.problem], LIMIT), trials))
runs = Runs.of(list(zip(trials, outcomes, strict=True)))
runs = replace(runs, strategies=pool, strategy=runs.strategy % len(pool))
names, families = [record.name for record in records], [record.family for record in records]
features = np.array([record.features for record in records])
Path(sys.argv[2]).mkdir(parents=True)
write_run_set(RunSet(names, families, draft.setup.feature_names, features, runs), Path(sys.argv[2]))
print(f"{len(pool)} strategies on {len(problems)} problems took {runs.seconds.sum():.0f} prover seconds")
