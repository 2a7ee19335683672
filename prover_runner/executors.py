"""What turns trials into outcomes: a pool of real runs, or a replay."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from optimizer.values import Outcome, Status, Trial
from prover_runner.problems import Problem
from prover_runner.replay import START_UP_SECONDS, Replay
from prover_runner.runner import Runner

_QUEUED_PER_JOB = 4  # so that no core idles while results are being stored


@dataclass(frozen=True)
class Result:
    trial: Trial  # as it was run
    outcome: Outcome | None  # None if it could not be run
    refusal: str | None = None  # the prover's message, if it refuses the problem whatever the strategy


class Executor(ABC):
    room: int  # how many trials to keep submitted
    cores: int  # CPU seconds that it spends a second; 0 if results are instant
    surcharge = 0.0  # what a run may cost beyond its limit

    @abstractmethod
    def submit(self, trial: Trial) -> Future[Result]: ...

    def close(self) -> None:  # noqa: B027 (optional)
        """Drops the trials that have not started."""


class LocalPool(Executor):
    def __init__(self, runner: Runner, problems: Sequence[Problem], plain_command: Sequence[str], jobs: int) -> None:
        self.room, self.cores = _QUEUED_PER_JOB * jobs, jobs
        self._runner, self._problems, self._plain_command = runner, problems, plain_command
        self._threads = ThreadPoolExecutor(jobs)
        self._readable: dict[int, bool] = {}

    def submit(self, trial: Trial) -> Future[Result]:
        return self._threads.submit(self._run, trial)

    def _run(self, trial: Trial) -> Result:
        if self._readable.get(trial.problem) is False:
            return Result(trial, None)
        problem = self._problems[trial.problem]
        outcome = self._runner.run(self._runner.prover.command(trial.strategy), problem, trial.limit)
        if outcome.status is not Status.ERROR or trial.problem in self._readable:
            return Result(trial, outcome)
        # The prover's default mode tells a bad problem from a bad strategy.
        plain = self._runner.run(self._plain_command, problem, 2 * outcome.seconds + 0.05)
        self._readable[trial.problem] = plain.status is not Status.ERROR
        refusal = plain.detail if plain.status is Status.ERROR else None
        return Result(trial, replace(outcome, seconds=outcome.seconds + plain.seconds), refusal)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class ReplayPool(Executor):
    room, cores, surcharge = 10_000, 0, START_UP_SECONDS

    def __init__(self, replay: Replay, problems: Sequence[int]) -> None:
        """`problems` gives the training problems' positions in the run set."""
        self._replay, self._problems = replay, problems

    def submit(self, trial: Trial) -> Future[Result]:
        recorded = self._replay.run(self._problems[trial.problem], trial.strategy, trial.limit)
        future: Future[Result] = Future()
        future.set_result(Result(replace(trial, limit=recorded[0]), recorded[1]) if recorded else Result(trial, None))
        return future
