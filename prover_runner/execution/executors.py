"""Executors turn trials into results. Here are the base class, the local pool and the replay pool."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from slicewise.optimizer.values import Outcome, Status, Strategy, Trial
from slicewise.prover_runner.execution.replay import START_UP_SECONDS, Replay
from slicewise.prover_runner.execution.runner import Parsing, Runner
from slicewise.prover_runner.problems.problem import Problem

_QUEUED_PER_JOB = 64  # so that each core finds a problem of its own, and none idles while results are stored
_LEAST_LIMIT = 1e-4  # keeps the stored limit of a starved run positive


@dataclass(frozen=True)
class TrialResult:
    """What an executor returns for a trial."""

    trial: Trial  # with the limit that the run really had, which may be less than was asked for
    outcome: Outcome | None  # None if it could not be run
    refusal: str | None = None  # the prover's message, if it refuses the problem whatever the strategy


class Executor(ABC):
    """Runs trials for the training loop. A subclass sets `room` and `cores`, and implements `submit`."""

    room: int  # how many unfinished trials the loop should keep submitted
    cores: int  # how many trials run at once; 0 if results are instant
    surcharge = 0.0  # the seconds that a run may cost beyond its limit
    parses = True  # whether trials on one problem are cheaper if they follow each other

    @abstractmethod
    def submit(self, trial: Trial) -> Future[TrialResult]:
        """Queues a trial without waiting for it, and returns the future of its result."""

    def workers(self) -> list[dict[str, Any]]:
        """Returns a JSON description of each remote worker. Override if trials run on other machines."""
        return []

    def close(self) -> None:  # noqa: B027 (optional)
        """Drops the trials that have not started. Override if trials are queued."""


def refusal_of(runner: Runner, plain: Strategy, problem: Problem, limit: float) -> tuple[str | None, float]:
    """Runs `plain` on the problem. Returns the prover's error message, or None if it accepts it, and the CPU time."""
    outcome = runner.run(runner.prover.command(plain), problem, limit)
    return outcome.detail if outcome.status is Status.ERROR else None, outcome.seconds


class TrialRunner:
    """Runs trials, and skips the problems that the prover has refused.

    `plain` is the default strategy with the user's fixed options. It is run after the first error on a problem: if it
    fails too, the problem is at fault and not the strategy. A problem that takes over `parsing_seconds` to parse counts
    as refused too.
    """

    def __init__(self, runner: Runner, plain: Strategy, parsing_seconds: float = 1.0) -> None:
        self._parsing_seconds = parsing_seconds
        self._runner = runner
        self._plain = plain
        self._readable: dict[str, bool] = {}  # by digest, for the problems on which `plain` was run

    def run(self, trial: Trial, problem: Problem) -> TrialResult:
        if self._readable.get(problem.digest) is False:
            return TrialResult(trial, None)
        prover = self._runner.prover
        command = prover.command(trial.strategy)
        finished = self._runner.finish(command, problem, trial.limit, parsing=Parsing(self._parsing_seconds))
        outcome = replace(prover.outcome(finished), parsing=finished.parsing)
        if finished.was_parsing and not finished.starved:
            self._readable[problem.digest] = False
            need = "memory than a run may have" if finished.limit == "memory" else f"than {self._parsing_seconds:g} s"
            return TrialResult(trial, outcome, f"parsing it takes more {need}")
        if finished.limit == "wall":  # the timeout says nothing beyond the CPU time that the run got
            trial = replace(trial, limit=max(round(outcome.seconds, 6), _LEAST_LIMIT))
        if outcome.status is not Status.ERROR or problem.digest in self._readable:
            return TrialResult(trial, outcome)
        refusal, seconds = refusal_of(self._runner, self._plain, problem, 2 * outcome.seconds + 0.05)
        self._readable[problem.digest] = refusal is None
        return TrialResult(trial, replace(outcome, seconds=outcome.seconds + seconds), refusal)


class LocalPool(Executor):
    """Runs trials on this machine, `jobs` at a time. Each thread stays with one problem while it has trials.

    `runners` has one for each prover.
    """

    def __init__(self, runners: Mapping[str, TrialRunner], problems: Sequence[Problem], jobs: int) -> None:
        self.room = _QUEUED_PER_JOB * jobs
        self.cores = jobs
        self._runners = runners
        self._problems = problems
        self._threads = ThreadPoolExecutor(jobs)
        self._waiting: dict[int, deque[tuple[Trial, Future[TrialResult]]]] = {}  # by problem, the oldest first
        self._last_problem: dict[int, int] = {}  # by thread
        self._lock = threading.Lock()

    def submit(self, trial: Trial) -> Future[TrialResult]:
        future: Future[TrialResult] = Future()
        with self._lock:
            self._waiting.setdefault(trial.problem, deque()).append((trial, future))
        self._threads.submit(self._run_one)
        return future

    def _run_one(self) -> None:
        thread = threading.get_ident()
        with self._lock:
            if (problem := self._last_problem.get(thread, -1)) not in self._waiting:
                taken = set(self._last_problem.values())
                problem = self._last_problem[thread] = min(self._waiting, key=taken.__contains__)
            trial, future = self._waiting[problem].popleft()
            if not self._waiting[problem]:
                del self._waiting[problem]
        try:
            future.set_result(self._runners[trial.strategy.prover].run(trial, self._problems[problem]))
        except Exception as error:
            future.set_exception(error)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class ReplayPool(Executor):
    """Answers trials at once from recorded runs. `problems` are the training problems' positions in the run set."""

    room = 10_000
    cores = 0
    surcharge = START_UP_SECONDS
    parses = False

    def __init__(self, replay: Replay, problems: Sequence[int]) -> None:
        self._replay = replay
        self._problems = problems

    def submit(self, trial: Trial) -> Future[TrialResult]:
        recorded = self._replay.run(self._problems[trial.problem], trial.strategy, trial.limit)
        limit, outcome = recorded or (trial.limit, None)
        future: Future[TrialResult] = Future()
        future.set_result(TrialResult(replace(trial, limit=limit), outcome))
        return future
