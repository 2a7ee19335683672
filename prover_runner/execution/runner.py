"""One prover on one problem at a time, under a supervisor."""

import re
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from slicewise.optimizer.values import Outcome, Status
from slicewise.prover_runner.pins import while_unchanged
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.jobs import OUTPUT_BYTES, Finished, Job, Supervisors
from slicewise.prover_runner.provers.base import HIGHER_ORDER_BINDER, Prover

_ATTEMPTS = 3  # a run that is killed from outside this often is taken for a crash


class Runner:
    """Safe to share among threads. Closing it kills what still runs."""

    def __init__(self, prover: Prover, memory_mb: int, pinned: bool = True) -> None:
        """Without `pinned` it does not watch for changed files, which saves hashing the prover."""
        self.prover, self._pinned = prover, pinned
        self._stack = ExitStack()
        self.scratch = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="slicewise-")))
        self.supervisors = self._stack.enter_context(Supervisors(memory_mb))
        self._copies: dict[str, Problem] = {}
        self._copying = threading.Lock()

    def runnable(self, problem: Problem) -> Problem:
        permute = problem.shuffle and self.prover.shuffled([], problem.shuffle) is None
        if not (permute or problem.needs_copy):
            if problem.text is None:
                return problem
            (path := self.scratch / "stdin.p").write_bytes(problem.text)
            return replace(problem, path=path, text=None)
        from slicewise.prover_runner.problems.reader import ProblemReader  # slow to load

        with self._copying:
            if not (copy := self._copies.get(problem.digest)):
                reader = ProblemReader()
                copy = (reader.permuted if permute else reader.runnable)(problem, self.scratch)
                self._copies[problem.digest] = copy
            return copy

    def _attempt(self, command: Sequence[str], problem: Problem, job: Job) -> Finished:
        command = (problem.shuffle and self.prover.shuffled(command, problem.shuffle)) or command
        problem = self.runnable(problem)
        command = self.prover.with_problem(command, str(problem.path))
        return self.supervisors.run(replace(job, command=command, folder=problem.root))

    def finish(
        self,
        command: Sequence[str],
        problem: Problem,
        limit: float,
        output_bytes: int = OUTPUT_BYTES,
        wall_seconds: float | None = None,
    ) -> Finished:
        """`limit` is CPU time. A run that was killed from outside is made again, and so, once, is a starved one."""
        job = Job((), Path(), limit, output_bytes, wall_seconds, self.prover.verdict_lines)
        pins = [self.prover.pin, *problem.pins] if self._pinned else []
        for attempt in range(_ATTEMPTS):
            finished = while_unchanged(
                pins, lambda: self._attempt(command, problem, job), lambda: self._copies.pop(problem.digest, None)
            )
            if not (self.prover.was_interrupted(finished) or (finished.starved and not attempt)):
                break
        if self._is_unfounded_model(finished, problem):
            return replace(finished, exit_code=1, output="% SZS status GaveUp\n")
        return finished

    def _is_unfounded_model(self, finished: Finished, problem: Problem) -> bool:
        if self.prover.higher_order_models or self.prover.outcome(finished).status is not Status.SATISFIABLE:
            return False
        if problem.is_smtlib or b"thf" not in (problem := self.runnable(problem)).path.read_bytes():
            return False
        from slicewise.prover_runner.problems.reader import ProblemReader  # slow to load

        texts = (
            statement.text.replace(b"\n", b" ")
            for statement in ProblemReader().statements(replace(problem, joined=None, library=str(problem.root)))
        )
        return any(text.startswith(b"thf") and re.search(HIGHER_ORDER_BINDER.encode(), text) for text in texts)

    def run(self, command: Sequence[str], problem: Problem, limit: float, wall_seconds: float | None = None) -> Outcome:
        return self.prover.outcome(self.finish(command, problem, limit, wall_seconds=wall_seconds))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
