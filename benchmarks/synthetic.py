"""Generated inputs of any size, for timing. Nothing was tuned on them."""

import sys
from pathlib import Path

import numpy as np

from slicewise.optimizer.runs.table import STATUSES, Runs
from slicewise.optimizer.values import Status, Strategy
from slicewise.prover_runner.formats.run_sets import RunSet, write_run_set
from slicewise.prover_runner.problems.reader import ProblemReader

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # its helpers start the servers
CUTOFF = 30.0


def problem_text(size: int, seed: int) -> bytes:
    """About `size` bytes, and a theorem that takes no search."""
    rng = np.random.default_rng(seed)
    line = "fof(a{0}, axiom, ![X, Y]: (p{1}(X, f{2}(Y)) => (q{3}(g{2}(X, Y)) | f{1}(X) = Y))).\n"
    lines = (line.format(index, *rng.integers(50, size=3)) for index in range(size // 80))
    return "".join([*lines, f"fof(goal, conjecture, r{seed} | ~r{seed}).\n"]).encode()


def run_set(problems: int, strategies: int, runs: int, folder: Path) -> Path:
    """With Slicewise's own feature names. Three of the features say which strategies suit a problem."""
    rng, names = np.random.default_rng(0), list(ProblemReader().read(Path("a.p"), problem_text(800, 0)).features)
    taste, skill = rng.normal(size=(problems, 3)), rng.normal(size=(strategies, 3))
    features = rng.poisson(20, (problems, len(names))).astype(float)
    features[:, :3] = np.exp(4 + taste).round()
    row, column = np.divmod(rng.choice(problems * strategies, runs, replace=False), problems)
    hardness = rng.normal(2.5, 3, problems)[column] - (taste[column] * skill[row]).sum(axis=1)
    seconds = np.exp(hardness + rng.normal(size=runs)).clip(0.003, CUTOFF).round(3)
    status = np.where(seconds < CUTOFF, STATUSES.index(Status.PROVED), STATUSES.index(Status.TIMEOUT))
    pool = [Strategy(f"s{i}", {f"o{k}": str(round(v)) for k, v in enumerate(values)}) for i, values in enumerate(skill)]
    made = Runs(pool, row, column, status, seconds, np.full(runs, CUTOFF))
    folder.mkdir(parents=True)
    write_run_set(
        RunSet([f"p{i}" for i in range(problems)], [f"f{i // 3}" for i in range(problems)], names, features, made),
        folder,
    )
    return folder
