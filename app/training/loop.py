"""The training loop, for every trainer and executor: ask for trials, run them, record the results, and tell them."""

import sys
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate
from queue import Empty, SimpleQueue
from typing import Any

from slicewise.app.training.steering import Steering
from slicewise.optimizer.values import Trial
from slicewise.prover_runner.execution.executors import Executor, TrialResult

_GATHERING_SECONDS = 0.2  # results wait this long for others, so that many share one transaction


def _is_apart(trial: Trial) -> bool:
    return trial.asks_axioms or trial.strategy.cut is not None


def _by_problem(trials: Sequence[Trial], seconds: float) -> list[Trial]:
    """Brings the trials of each problem together, within each stretch whose limits sum to `seconds`.

    So the trials that are dropped when the train time ends are still the last that the trainer listed. Those that
    share a parse of the whole problem come first, since a run on any other file ends the process that has it.
    """
    ends = accumulate(trial.limit for trial in trials)
    groups: dict[tuple[float, int], list[Trial]] = {}
    for trial, end in zip(trials, ends, strict=True):
        groups.setdefault((end // seconds, trial.problem), []).append(trial)
    return [trial for group in groups.values() for trial in sorted(group, key=_is_apart)]


class Loop:
    """Trains until `spent` reaches `train_time`. A trial starts only if its whole limit fits in the time left."""

    def __init__(self, steering: Steering, executor: Executor, spent: float, train_time: float) -> None:
        self.spent = spent
        self.untold: list[TrialResult] = []  # results that the trainer has not yet been given
        self._steering = steering
        self._executor = executor
        self._train_time = train_time
        self._events: SimpleQueue[Future[Any]] = SimpleQueue()  # trials and plans, as they finish
        self._backlog: deque[Trial] = deque()  # planned, but not yet submitted
        self._backlog_seconds = self._batch_seconds = self._planning_seconds = 0.0
        self._running: dict[Future[TrialResult], float] = {}  # with the most that each may cost
        self._reserved = 0.0  # the sum of those costs
        self._parsing = 0.0  # the longest parse among the latest results
        self._last_problem = -1  # of the last trial that was submitted
        self._has_results = not executor.parses
        self._planning: Future[list[Trial]] | None = None
        self._idle = False  # the trainer has nothing to ask until it is told more
        self._ending = False  # a trial did not fit, so the present batch is the last

    def _submit(self) -> None:
        # Until the first results, nobody knows what parsing costs, so few trials are queued.
        room = self._executor.room if self._has_results else max(self._executor.cores, 1)
        while self._backlog and len(self._running) < room:
            parsing = self._parsing * (self._backlog[0].problem != self._last_problem)
            limit = self._backlog[0].limit + self._executor.surcharge + parsing
            never_fits = self.spent + limit > self._train_time
            if not never_fits and self.spent + self._reserved + limit > self._train_time:
                return
            trial = self._backlog.popleft()
            self._backlog_seconds -= trial.limit
            if never_fits:
                self._ending = True
                continue
            future = self._executor.submit(trial)
            self._running[future] = limit
            self._last_problem = trial.problem
            self._reserved += limit
            future.add_done_callback(self._events.put)

    def _is_time_to_plan(self) -> bool:
        if self._planning or self._ending:
            return False
        if not self._running and not self._backlog:
            return bool(self.untold) or not self._idle
        if (
            self._idle
            or not self._steering.trainer.plans_ahead
            or self.spent + self._backlog_seconds / 2 >= self._train_time
        ):
            return False
        # Plan late enough to know most of the batch, yet early enough to keep the cores busy. Most runs end early.
        lead = 4 * self._executor.cores * (self._planning_seconds + 0.05)
        return lead > 0 and bool(self.untold) and self._backlog_seconds <= min(lead, self._batch_seconds / 2)

    def _plan(self, told: Sequence[TrialResult], spent: float) -> list[Trial]:
        started = time.monotonic()
        trials = self._steering.plan(told, spent)
        self._planning_seconds = time.monotonic() - started
        return _by_problem(trials, max(self._train_time - spent, 1e-3)) if self._executor.parses else trials

    def _collect(self) -> None:
        futures = []
        try:
            with suppress(Empty):
                futures.append(self._events.get(timeout=1))
            if self._executor.cores and self._backlog and len(self._running) >= self._executor.room:
                time.sleep(_GATHERING_SECONDS)
        finally:  # Ctrl-C must not lose the results that are waiting
            self._take([*futures, *(self._events.get() for _ in range(self._events.qsize()))])

    def _take(self, futures: Sequence[Future[Any]]) -> None:
        results = [future.result() for future in futures if future in self._running and not future.exception()]
        self.spent += sum(result.outcome.cost for result in results if result.outcome)
        if results:
            self._has_results = True
            self._parsing = max(result.outcome.parsing if result.outcome else 0 for result in results) or self._parsing
            self._steering.record(results, self.spent)
        self.untold += results
        for future in futures:
            outcome = future.result()  # a failure is raised only now, when the good results are stored
            if future is self._planning:
                self._backlog += outcome
                self._batch_seconds = sum(trial.limit for trial in outcome)
                self._backlog_seconds += self._batch_seconds
                self._planning, self._idle = None, not outcome
            else:
                limit = self._running.pop(future)
                self._reserved = self._reserved - limit if self._running else 0.0  # rounding must not pile up

    def run(self) -> None:
        planner = ThreadPoolExecutor(1)
        try:
            while self.spent < self._train_time or self._running:
                self._submit()
                if self._is_time_to_plan():
                    told, self.untold = self.untold, []
                    self._planning = planner.submit(self._plan, told, self.spent)
                    self._planning.add_done_callback(self._events.put)
                if not self._running and not self._planning:
                    return
                self._collect()
                self._steering.tick(self._executor)
        finally:
            self._executor.close()
            planner.shutdown(wait=sys.exception() is None)
