"""Executors turn trials into results. Here are the base class, the local pool and the replay pool."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from slicewise.optimizer.values import Outcome, Status, Strategy, Trial
from slicewise.prover_runner.execution.replay import START_UP_SECONDS, Replay
from slicewise.prover_runner.execution.runner import Parsing, Runner
from slicewise.prover_runner.problems.axioms.outline import outline_of
from slicewise.prover_runner.problems.languages.statements import labels_in
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.jobs import OUTPUT_BYTES, Finished
from slicewise.prover_runner.provers.output import premises_in

_QUEUED_PER_JOB = 64  # so that each core finds a problem of its own, and none idles while results are stored
_LEAST_LIMIT = 1e-4  # keeps the stored limit of a starved run positive
_PROOF_BYTES = 2**24

Kept = Sequence[int] | None  # the numbers of the axioms that a run gets, or None for all
Choose = Callable[[Trial], Kept]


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


def all_axioms(trial: Trial) -> Kept:
    return None


def refusal_of(runner: Runner, plain: Strategy, problem: Problem, limit: float) -> tuple[str | None, float]:
    """Runs `plain` on the problem. Returns the prover's error message, or None if it accepts it, and the CPU time."""
    outcome = runner.run(runner.prover.command(plain), problem, limit)
    return outcome.detail if outcome.status is Status.ERROR else None, outcome.seconds


def _axioms_in(proof: str, problem: Problem) -> tuple[str, ...] | None:
    """Returns the axioms in a proof of the labelled problem. cvc5 prefers an assertion's own name to its label."""
    outline = outline_of(problem)
    numbers = {number for number in labels_in(proof) if number < len(outline.axioms)}
    if problem.is_smtlib:
        numbers.update(outline.numbers(premises_in(proof, problem) or ()).tolist())
    return tuple(outline.names(sorted(numbers))) or None


class TrialRunner:
    """Runs trials, and skips the problems that the prover has refused.

    `plain` is the default strategy with the user's fixed options. It is run after the first error on a problem: if it
    fails too, the problem is at fault and not the strategy. A problem that takes over `parsing_seconds` to parse counts
    as refused too, unless the campaign `has_cuts`, which may make it small enough.
    """

    def __init__(self, runner: Runner, plain: Strategy, parsing_seconds: float = 1.0, has_cuts: bool = False) -> None:
        self._has_cuts = has_cuts
        self._parsing_seconds = parsing_seconds
        self._runner = runner
        self._plain = plain
        self._readable: dict[str, bool] = {}  # by digest, for the problems on which `plain` was run
        self._too_large: set[str] = set()  # the digests of those that can be parsed only when they are cut

    def _finish(self, trial: Trial, problem: Problem, kept: Kept) -> tuple[Finished, Outcome]:
        prover, asks = self._runner.prover, trial.asks_axioms
        given = outline_of(problem).cut(kept, labelled=asks) if asks or kept is not None else problem
        command = prover.command(trial.strategy.uncut, proof=asks)
        limits = trial.limit, _PROOF_BYTES if asks else OUTPUT_BYTES
        finished = self._runner.finish(command, given, *limits, parsing=Parsing(self._parsing_seconds))
        outcome = replace(prover.outcome(finished), parsing=finished.parsing)
        if asks and outcome.status is Status.PROVED:
            outcome = replace(outcome, axioms=_axioms_in(finished.output, problem))
        return finished, outcome

    def run(self, trial: Trial, problem: Problem, kept: Kept = None) -> TrialResult:
        if self._readable.get(problem.digest) is False:
            return TrialResult(trial, None)
        if kept is None and problem.digest in self._too_large:
            return TrialResult(trial, Outcome(Status.GAVE_UP, 0.0))
        finished, outcome = self._finish(trial, problem, kept)
        if finished.was_parsing and not finished.starved:
            if self._has_cuts:
                self._too_large.add(problem.digest)
                return TrialResult(trial, replace(outcome, status=Status.GAVE_UP))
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

    `runners` has one for each prover, and `choose` gives a trial's axioms.
    """

    def __init__(
        self, runners: Mapping[str, TrialRunner], problems: Sequence[Problem], jobs: int, choose: Choose = all_axioms
    ) -> None:
        self._choose = choose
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
            runner = self._runners[trial.strategy.prover]
            future.set_result(runner.run(trial, self._problems[problem], self._choose(trial)))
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
