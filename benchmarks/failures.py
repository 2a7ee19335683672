"""Kills a worker, the server and PostgreSQL, each 20 times in one campaign. It fails on any loss or double count.

python benchmarks/failures.py
"""

import os
import tempfile
from pathlib import Path

import synthetic  # noqa: F401 (it puts the tests' helpers on the path)

from slicewise.prover_runner.problems.examples import write_examples

# isort: split
from chaos import survive

with tempfile.TemporaryDirectory() as scratch:
    os.environ["XDG_DATA_HOME"] = scratch
    write_examples(Path(scratch, "set"))
    progress, runs = survive(Path(scratch, "set"), rounds=20)
    print(f"{progress['state']}: {len(runs)} runs in {progress['prover_seconds']:.0f} prover seconds")
