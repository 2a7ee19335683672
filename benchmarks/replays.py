"""What the benchmarks on replayed training share."""

from collections.abc import Iterable
from pathlib import Path

from app.comparison.cells import Case, Score
from app.comparison.contest import fill
from app.comparison.replayed import ReplayedContest
from app.comparison.report import Document
from app.settings import Settings
from app.watch import Watcher
from prover_runner.cores import core_count
from prover_runner.run_sets import read_run_set

BUDGET, HOLDOUT = 30.0, 0.5
TRAIN_TIMES = (1000, 4000, 16_000, 64_000)
DEVELOPMENT_SEEDS, FRESH_SEEDS = range(8), range(100, 120)


def contest_on(run_set: Path) -> ReplayedContest:
    return ReplayedContest(read_run_set(run_set), Settings(BUDGET), HOLDOUT)


def results_of(run_set: Path) -> Path:
    return Path(__file__).parent / "results" / run_set.resolve().name


def run(contest: ReplayedContest, cases: Iterable[Case], folder: Path) -> dict[Case, Score]:
    return fill(contest, cases, folder, core_count(), Watcher())


def points(estimate: Document, form: str = "+.2f") -> str:
    return f"{100 * estimate['mean']:{form}} ± {100 * (estimate['interval'][1] - estimate['mean']):{form.lstrip('+')}}"
