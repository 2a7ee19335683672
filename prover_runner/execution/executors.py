"""What turns trials into outcomes: a pool of real runs, or a replay."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from slicewise.optimizer.values import Outcome, Status, Strategy, Trial
from slicewise.prover_runner.execution.replay import START_UP_SECONDS, Replay
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.problem import Problem

_QUEUED_PER_JOB = 4  # so that no core idles while results are being stored
_LEAST_LIMIT = 1e-4


@dataclass(frozen=True)
class TrialResult:
    trial: Trial  # as it was run
    outcome: Outcome | None  # None if it could not be run
    refusal: str | None = None  # the prover's message, if it refuses the problem whatever the strategy


class Executor(ABC):
    room: int  # how many trials to keep submitted
    cores: int  # CPU seconds that it spends a second; 0 if results are instant
    surcharge = 0.0  # what a run may cost beyond its limit

    @abstractmethod
    def submit(self, trial: Trial) -> Future[TrialResult]: ...

    def workers(self) -> list[dict[str, Any]]:
        """Those on other machines."""
        return []

    def close(self) -> None:  # noqa: B027 (optional)
        """Drops the trials that have not started."""


def refusal_of(runner: Runner, plain: Strategy, problem: Problem, limit: float) -> tuple[str | None, float]:
    """The prover's message if it refuses the problem under a plain strategy, and the CPU seconds spent to find out."""
    outcome = runner.run(runner.prover.command(plain), problem, limit)
    return outcome.detail if outcome.status is Status.ERROR else None, outcome.seconds


class TrialRunner:
    """Runs trials, and spends no more on a problem that the prover refuses.

    `plain` is the default strategy with the user's fixed options, which tells a bad problem from a bad strategy.
    """

    def __init__(self, runner: Runner, plain: Strategy) -> None:
        self._runner, self._plain, self._readable = runner, plain, dict[str, bool]()

    def run(self, trial: Trial, problem: Problem) -> TrialResult:
        if self._readable.get(problem.digest) is False:
            return TrialResult(trial, None)
        prover = self._runner.prover
        finished = self._runner.finish(prover.command(trial.strategy), problem, trial.limit)
        outcome = prover.outcome(finished)
        if finished.limit == "wall":  # it has not failed in time that it never had
            trial = replace(trial, limit=max(round(outcome.seconds, 6), _LEAST_LIMIT))
        if outcome.status is not Status.ERROR or problem.digest in self._readable:
            return TrialResult(trial, outcome)
        refusal, seconds = refusal_of(self._runner, self._plain, problem, 2 * outcome.seconds + 0.05)
        self._readable[problem.digest] = refusal is None
        return TrialResult(trial, replace(outcome, seconds=outcome.seconds + seconds), refusal)


class LocalPool(Executor):
    def __init__(self, runner: Runner, plain: Strategy, problems: Sequence[Problem], jobs: int) -> None:
        self.room, self.cores = _QUEUED_PER_JOB * jobs, jobs
        self._runner, self._problems, self._threads = TrialRunner(runner, plain), problems, ThreadPoolExecutor(jobs)

    def submit(self, trial: Trial) -> Future[TrialResult]:
        return self._threads.submit(self._runner.run, trial, self._problems[trial.problem])

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class ReplayPool(Executor):
    room, cores, surcharge = 10_000, 0, START_UP_SECONDS

    def __init__(self, replay: Replay, problems: Sequence[int]) -> None:
        """`problems` gives the training problems' positions in the run set."""
        self._replay, self._problems = replay, problems

    def submit(self, trial: Trial) -> Future[TrialResult]:
        recorded = self._replay.run(self._problems[trial.problem], trial.strategy, trial.limit)
        future: Future[TrialResult] = Future()
        future.set_result(
            TrialResult(replace(trial, limit=recorded[0]), recorded[1]) if recorded else TrialResult(trial, None)
        )
        return future
