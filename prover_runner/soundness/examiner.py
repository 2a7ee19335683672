"""Puts an answer to other strategies, on just the axioms that its proof used.

Each premise is given a name of our own, so the names that a proof mentions are those that it used, in any proof format.
A prover that prints no proof is checked on the whole problem.
"""

import re
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

from slicewise.optimizer.values import Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.pins import while_unchanged
from slicewise.prover_runner.problems.files import SMT_SUFFIX
from slicewise.prover_runner.problems.languages.statements import Role, Statement
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.reader import ProblemReader

Command = Sequence[str]
_LABEL = re.compile(r"slicewise_(\d+)")
_PROOF_BYTES = 2**24


@dataclass(frozen=True)
class Finding:
    """What the witnesses made of an answer."""

    agreeing: int  # they stop at the first
    contradicting: int
    silent: int  # they ran, and gave no answer
    premises: int | None = None  # that the proof used, if it was found to rest on just those

    @property
    def confirmed(self) -> bool:
        return self.agreeing > 0 and not self.contradicting

    @property
    def disproved(self) -> bool:
        """One against one would not say who is wrong."""
        return self.contradicting >= 2 and not self.agreeing


class Examiner:
    """Safe to share among threads. `seconds` is the CPU time that it has spent."""

    def __init__(self, runner: Runner) -> None:
        self.seconds = 0.0
        self._runner, self._lock = runner, threading.Lock()
        self._statements = lru_cache(maxsize=32)(self._read)
        self._problems: dict[str, Problem] = {}

    def _read(self, digest: str) -> list[Statement]:
        problem = self._problems[digest]
        return while_unchanged(problem.pins, lambda: ProblemReader().statements(problem))

    def _statements_of(self, problem: Problem) -> list[Statement]:
        self._problems[problem.digest] = problem
        return self._statements(problem.digest)

    @contextmanager
    def _written(self, problem: Problem, statements: Sequence[Statement]) -> Iterator[Problem]:
        path = self._runner.scratch / (uuid.uuid4().hex + (SMT_SUFFIX if problem.is_smtlib else ".p"))
        texts = (statement.named(b"slicewise_%d" % number) for number, statement in enumerate(statements))
        path.write_bytes(b"".join(texts) + b"(check-sat)\n" * problem.is_smtlib)
        try:
            yield replace(problem, path=path, root=path.parent, needs_copy=False, shuffle=0, text=None, pins=())
        finally:
            path.unlink()

    def _run(self, command: Command, problem: Problem, limit: float) -> tuple[Status, str]:
        finished = self._runner.finish(command, problem, limit, _PROOF_BYTES)
        with self._lock:
            self.seconds += finished.seconds
        return self._runner.prover.outcome(finished).status, finished.output

    def _hear(self, witnesses: Sequence[Command], problem: Problem, answer: Status, limit: float) -> Finding:
        heard = []
        for witness in witnesses:
            heard.append(self._run(witness, problem, limit)[0])
            if heard[-1] is answer:
                break
        contradicting = heard.count(Status.SATISFIABLE if answer is Status.PROVED else Status.PROVED)
        return Finding(heard.count(answer), contradicting, heard.count(Status.TIMEOUT) + heard.count(Status.GAVE_UP))

    def _on_core(
        self,
        suspect: Command,
        problem: Problem,
        statements: Sequence[Statement],
        proof: str,
        witnesses: Sequence[Command],
        limits: tuple[float, float],
    ) -> Finding | None:
        """None if the proof does not show which premises are enough."""
        used = {int(number) for number in _LABEL.findall(proof)}
        if not (used or "SZS output start" in proof):
            return None
        core = [part for number, part in enumerate(statements) if number in used or part.role is not Role.PREMISE]
        with self._written(problem, core) as excerpt:
            finding = self._hear(witnesses, excerpt, Status.PROVED, limits[1])
            # A proof may not mention all that it rests on, and then the witnesses had no chance.
            if finding.confirmed or self._run(suspect, excerpt, limits[0])[0] is Status.PROVED:
                return replace(finding, premises=len(used))
        return None

    def recheck(
        self,
        suspect: Command,
        problem: Problem,
        answer: Status,
        witnesses: Sequence[Command],
        limits: tuple[float, float],
    ) -> Finding:
        """Checks an answer that the suspect gave. Its command must print proofs.

        `limits` are the suspect's seconds and each witness's.
        """
        if answer is Status.PROVED:
            statements = self._statements_of(problem)
            with self._written(problem, statements) as labelled:
                status, proof = self._run(suspect, labelled, limits[0])
            if status is answer and (found := self._on_core(suspect, problem, statements, proof, witnesses, limits)):
                return found
        return self._hear(witnesses, problem, answer, limits[1])

    def control(
        self, suspect: Command, problem: Problem, witnesses: Sequence[Command], limits: tuple[float, float]
    ) -> Finding | None:
        """Runs the suspect on the problem without its goal. None unless it refutes that."""
        statements = self._statements_of(problem)
        if not {Role.PREMISE, Role.GOAL} <= {statement.role for statement in statements}:
            return None
        statements = [statement for statement in statements if statement.role is not Role.GOAL]
        with self._written(problem, statements) as control:
            status, proof = self._run(suspect, control, limits[0])
            if status is not Status.PROVED:
                return None
            found = self._on_core(suspect, problem, statements, proof, witnesses, limits)
            return found or self._hear(witnesses, control, Status.PROVED, limits[1])
