"""Running the cells that a comparison still lacks, and reporting on all of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from slicewise.app.comparison.trainers.cells import Case, CaseScore, ScoreFile
from slicewise.app.comparison.trainers.chart import coverage_chart
from slicewise.app.comparison.trainers.report import Document, curve, lead, shortened
from slicewise.app.system.progress import Watcher
from slicewise.prover_runner.processes.cores import core_count


class Contest(Protocol):
    """A way to train and score cases: on a replay, or with a real prover."""

    def inputs(self) -> dict[str, Any]:
        """Returns, as JSON, everything apart from the case that affects a result."""

    def scores(self, cases: Sequence[Case], jobs: int) -> Iterator[tuple[Case, CaseScore]]:
        """Yields each case with its score as it finishes, using up to `jobs` cores."""


@dataclass(frozen=True)
class Design:
    """The cases of a comparison. The first method also runs at each train time divided by each of `ratios`."""

    methods: Sequence[str]
    train_times: Sequence[float]
    seeds: Sequence[int]
    ratios: Sequence[float]

    def times_of(self, method: str) -> list[float]:
        ratios = self.ratios if method == self.methods[0] else [1]
        return sorted({shortened(time, ratio) for time in self.train_times for ratio in ratios})


def fill(contest: Contest, cases: Iterable[Case], folder: Path, jobs: int, watcher: Watcher) -> dict[Case, CaseScore]:
    """Runs the cases that `folder` has no score for, saves each as it finishes, and returns all its scores."""
    with ScoreFile(folder, contest.inputs()) as cells:
        missing = [case for case in dict.fromkeys(cases) if case not in cells.scores]
        total, done = sum(case.train_time for case in missing), 0.0
        watcher.say(f"{len(missing)} cells to run, with {total:g} prover seconds of training; saving to {cells.path}")
        watcher.begin("Comparing", total)
        for count, (case, score) in enumerate(contest.scores(missing, jobs), 1):
            cells.add(case, score)
            done += case.train_time
            watcher.update(done, f"{count} of {len(missing)} cells")
        return cells.scores


def compare_trainers(contest: Contest, design: Design, folder: Path, jobs: int | None, watcher: Watcher) -> Document:
    """Runs the missing cells, writes the chart to `folder`, and returns the JSON document of `slicewise compare`."""
    methods, seeds = design.methods, design.seeds
    cases = [Case(method, time, seed) for seed in seeds for method in methods for time in design.times_of(method)]
    scores = fill(contest, cases, folder, jobs or core_count(), watcher)
    curves = {method: curve(scores, dict.fromkeys(design.times_of(method), method), seeds) for method in methods}
    leads = [
        {"over": rival, "ratio": ratio, **lead(scores, methods[0], theirs, ratio, seeds)}
        for rival in methods[1:]
        for theirs in [dict.fromkeys(design.train_times, rival)]
        for ratio in design.ratios
    ]
    coverage_chart(curves).write_html(folder / "coverage.html", config={"displaylogo": False})
    return {"methods": curves, "leads": leads, "seeds": list(seeds), "chart": str(folder / "coverage.html")}
