"""What the benchmarks on replayed training share."""

from collections.abc import Iterable
from pathlib import Path

from slicewise.app.comparison.trainers.cells import Case, CaseScore
from slicewise.app.comparison.trainers.contest import fill
from slicewise.app.comparison.trainers.replayed import ReplayedContest
from slicewise.app.comparison.trainers.report import Document
from slicewise.app.store.settings import Settings
from slicewise.app.system.progress import Watcher
from slicewise.prover_runner.formats.run_sets import read_run_set
from slicewise.prover_runner.processes.cores import core_count

BUDGET, HOLDOUT = 30.0, 0.5
TRAIN_TIMES = (1000, 4000, 16_000, 64_000)
DEVELOPMENT_SEEDS, FRESH_SEEDS = range(8), range(100, 120)


def contest_on(run_set: Path) -> ReplayedContest:
    return ReplayedContest(read_run_set(run_set), Settings(BUDGET), HOLDOUT)


def results_of(run_set: Path) -> Path:
    return Path(__file__).parent / "results" / run_set.resolve().name


def run(contest: ReplayedContest, cases: Iterable[Case], folder: Path) -> dict[Case, CaseScore]:
    return fill(contest, cases, folder, core_count(), Watcher())


def points(estimate: Document, form: str = "+.2f") -> str:
    return f"{100 * estimate['mean']:{form}} ± {100 * (estimate['interval'][1] - estimate['mean']):{form.lstrip('+')}}"
