"""Comparing trainers on a replay. Its runs cost nothing to make again, so they stay out of the store."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from slicewise.app.campaign.create import check_run_set
from slicewise.app.comparison.trainers.cells import Case, CaseScore
from slicewise.app.store.records import ProverRecord
from slicewise.app.store.settings import Settings
from slicewise.app.system.parallel import in_processes
from slicewise.app.training.loop import Loop
from slicewise.app.training.steering import Steering, made_runs
from slicewise.optimizer.runs.table import STATUSES, Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.static import learn_slices
from slicewise.optimizer.strategies.pool import Pool
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.prover_runner.execution.executors import ReplayPool, TrialResult
from slicewise.prover_runner.execution.replay import Replay
from slicewise.prover_runner.formats.run_sets import RunSet


class _Counting(Steering):
    runs = 0

    def record(self, results: Sequence[TrialResult], spent: float) -> None:
        self.runs += len(made_runs(results))


class ReplayedContest:
    """A `Contest` on recorded runs. A case gives the same result as `optimize --replay` with the same options."""

    def __init__(self, run_set: RunSet, settings: Settings, holdout: float) -> None:
        check_run_set(run_set, settings)
        self._run_set, self._settings, self._holdout = run_set, settings, holdout
        self._replay, self._pool = Replay(run_set), Pool(run_set.runs.strategies)

    def inputs(self) -> dict[str, Any]:
        run_set, runs = self._run_set, self._run_set.runs
        digest = hashlib.sha256(repr((run_set.families, [dict(s.options) for s in runs.strategies])).encode())
        for array in (run_set.features, runs.strategy, runs.problem, runs.status, runs.seconds, runs.limit):
            digest.update(array.astype("<f8").tobytes())
        settings = self._settings
        return {"runs": digest.hexdigest(), "budget": settings.budget, "goal": settings.goal, "holdout": self._holdout}

    def score(self, case: Case) -> CaseScore:
        with threadpool_limits(1):  # the cores are shared out by cell
            return self._train_and_score(case)

    def _train_and_score(self, case: Case) -> CaseScore:
        started = time.monotonic()
        settings, method = self._settings, Method.parse(case.method)
        training, held_out = self._run_set.split(self._holdout, case.seed)
        families = [self._run_set.families[problem] for problem in training]
        table = RunTable(self._run_set.features[training], settings.goal, families)
        frame = Frame(settings.budget, ProverRecord.grid)
        table.add(replace(Runs.of([]), strategies=self._pool.strategies))
        task = Task(frame, self._pool, [], [], case.train_time, case.seed, self._replay.recorded(training))
        steering = _Counting(method.start(task, table))
        loop = Loop(steering, ReplayPool(self._replay, training), 0.0, case.train_time)
        loop.run()
        steering.tell(loop.untold)
        steering.review()
        slices = learn_slices(table, frame, case.seed, method.options.model, method.options.scheduling)
        statuses, _ = self._replay.simulate([slices], np.array(held_out))
        solved = sum(STATUSES[status] in settings.goal.statuses for status in statuses)
        return CaseScore(
            solved, len(held_out), round(table.seconds, 3), steering.runs, round(time.monotonic() - started, 2)
        )

    def scores(self, cases: Sequence[Case], jobs: int) -> Iterator[tuple[Case, CaseScore]]:
        return in_processes(self.score, cases, jobs)
