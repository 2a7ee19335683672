"""One prover on one problem at a time, under a supervisor."""

import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from optimizer.values import Outcome
from prover_runner.problem import Problem
from prover_runner.processes import OUTPUT_BYTES, Finished, Job, Supervisors
from prover_runner.provers.base import Prover

_ATTEMPTS = 3  # a run that is killed from outside this often is taken for a crash


class Runner:
    """Safe to share among threads. Closing it kills what still runs."""

    def __init__(self, prover: Prover, memory_mb: int) -> None:
        self.prover = prover
        self._stack = ExitStack()
        self.scratch = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="slicewise-")))
        self.supervisors = self._stack.enter_context(Supervisors(memory_mb))
        self._copies: dict[str, Problem] = {}
        self._copying = threading.Lock()

    def runnable(self, problem: Problem) -> Problem:
        permute = problem.shuffle and self.prover.shuffled([], problem.shuffle) is None
        if not (permute or problem.needs_copy):
            return problem
        from prover_runner.problems import ProblemReader  # slow to load

        with self._copying:
            if problem.digest not in self._copies:
                reader = ProblemReader()
                self._copies[problem.digest] = (reader.permuted if permute else reader.runnable)(problem, self.scratch)
            return self._copies[problem.digest]

    def finish(
        self, command: Sequence[str], problem: Problem, limit: float, output_bytes: int = OUTPUT_BYTES
    ) -> Finished:
        command = (problem.shuffle and self.prover.shuffled(command, problem.shuffle)) or command
        problem = self.runnable(problem)
        job = Job(self.prover.with_problem(command, str(problem.path)), problem.root, limit, output_bytes)
        for _ in range(_ATTEMPTS):
            finished = self.supervisors.run(job)
            if not self.prover.was_interrupted(finished):
                break
        return finished

    def run(self, command: Sequence[str], problem: Problem, limit: float) -> Outcome:
        return self.prover.outcome(self.finish(command, problem, limit))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
