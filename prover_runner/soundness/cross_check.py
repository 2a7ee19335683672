"""Cross-checking the answer of one strategy, the *suspect*, by running other strategies, the *witnesses*.

To give the witnesses an easier task, they get only the premises that the suspect's proof used: its *core*. Premises are
renamed `slicewise_N` first, so that the core can be found in any proof format by searching for those names. Without a
proof, the witnesses get the whole problem.
"""

import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

from slicewise.optimizer.values import Status
from slicewise.prover_runner.execution.runner import Call, Runners
from slicewise.prover_runner.pins import while_unchanged
from slicewise.prover_runner.problems import rewriting
from slicewise.prover_runner.problems.files import SMT_SUFFIX
from slicewise.prover_runner.problems.languages.statements import LABEL, Role, Statement, labels_in
from slicewise.prover_runner.problems.problem import Problem

Limits = tuple[float, float]
_PROOF_BYTES = 2**24
_APART = 2  # a run that must also give an unsat core may take this many times as long


@dataclass(frozen=True)
class WitnessVotes:
    """How many witnesses agreed with an answer, gave the opposite one, or gave none."""

    agreeing: int  # 0 or 1, since no more witnesses are run once one agrees
    contradicting: int
    silent: int  # timed out or gave up
    premises: int | None = None  # the size of the core, if the witnesses were run on that

    @property
    def confirmed(self) -> bool:
        return self.agreeing > 0 and not self.contradicting

    @property
    def disproved(self) -> bool:
        """It takes two contradicting witnesses, since one against one does not show which is wrong."""
        return self.contradicting >= 2 and not self.agreeing


class CrossChecker:
    """Cross-checks answers with the runners' provers. Threads may share it. `seconds` is the CPU time spent so far.

    In its methods, `witnesses` are tried in order, and `limits` are the CPU seconds for a run of the suspect and for a
    run of a witness.
    """

    def __init__(self, runners: Runners) -> None:
        self.seconds = 0.0
        self._runners = runners
        self._lock = threading.Lock()
        self._statements = lru_cache(maxsize=32)(self._read)  # by digest, since a `Problem` is not hashable
        self._problems: dict[str, Problem] = {}

    def _read(self, digest: str) -> list[Statement]:
        problem = self._problems[digest]
        return while_unchanged(problem.pins, lambda: rewriting.statements(problem))

    def _statements_of(self, problem: Problem) -> list[Statement]:
        if problem.sources:
            return rewriting.statements(problem)
        self._problems[problem.digest] = problem
        return self._statements(problem.digest)

    @contextmanager
    def _written(self, problem: Problem, statements: Sequence[Statement]) -> Iterator[Problem]:
        """A temporary problem file of these statements, with each premise named after its position."""
        path = next(iter(self._runners.values())).scratch / (
            uuid.uuid4().hex + (SMT_SUFFIX if problem.is_smtlib else ".p")
        )
        texts = (statement.named(LABEL % number) for number, statement in enumerate(statements))
        path.write_bytes(b"".join(texts) + (b"(check-sat)\n" if problem.is_smtlib else b""))
        try:
            yield replace(
                problem, path=path, root=path.parent, needs_copy=False, shuffle=0, text=None, sources=(), pins=()
            )
        finally:
            path.unlink()

    def _run(self, call: Call, problem: Problem, limit: float, proving: bool = False) -> tuple[Status, str]:
        runner = self._runners[call.prover]
        finished = runner.finish(call.proving if proving else call.command, problem, limit, _PROOF_BYTES)
        with self._lock:
            self.seconds += finished.seconds
        return runner.prover.outcome(finished).status, finished.output

    def _proof(self, suspect: Call, problem: Problem, limit: float) -> str | None:
        """Returns the suspect's output with its proof, or None if it does not prove the problem."""
        proves_apart = self._runners[suspect.prover].prover.proves_apart
        status, output = self._run(suspect, problem, limit, proving=not proves_apart)
        if status is not Status.PROVED:
            return None
        return self._run(suspect, problem, _APART * limit, proving=True)[1] if proves_apart else output

    def _ask(self, witnesses: Sequence[Call], problem: Problem, answer: Status, limit: float) -> WitnessVotes:
        statuses = []
        for witness in witnesses:
            statuses.append(self._run(witness, problem, limit)[0])
            if statuses[-1] is answer:
                break
        contradicting = statuses.count(Status.SATISFIABLE if answer is Status.PROVED else Status.PROVED)
        silent = statuses.count(Status.TIMEOUT) + statuses.count(Status.GAVE_UP)
        return WitnessVotes(statuses.count(answer), contradicting, silent)

    def _check_core(
        self,
        suspect: Call,
        problem: Problem,
        statements: Sequence[Statement],
        proof: str,
        witnesses: Sequence[Call],
        limits: Limits,
    ) -> WitnessVotes | None:
        """Runs the witnesses on the core of a proof. Returns None if the proof does not reveal a sufficient core."""
        used = labels_in(proof)
        if not (used or "SZS output start" in proof):
            return None
        core = [part for number, part in enumerate(statements) if number in used or part.role is not Role.PREMISE]
        with self._written(problem, core) as excerpt:
            finding = self._ask(witnesses, excerpt, Status.PROVED, limits[1])
            # A proof may omit premises that it needs. So a failure counts only if the suspect can prove the core.
            if finding.confirmed or self._run(suspect, excerpt, limits[0])[0] is Status.PROVED:
                return replace(finding, premises=len(used))
        return None

    def recheck(
        self, suspect: Call, problem: Problem, answer: Status, witnesses: Sequence[Call], limits: Limits
    ) -> WitnessVotes:
        """Cross-checks an `answer` that the suspect gave on the problem. A proof is found again, to get its core."""
        if answer is Status.PROVED:
            statements = self._statements_of(problem)
            with self._written(problem, statements) as labelled:
                proof = self._proof(suspect, labelled, limits[0])
            if proof and (found := self._check_core(suspect, problem, statements, proof, witnesses, limits)):
                return found
        return self._ask(witnesses, problem, answer, limits[1])

    def control(
        self, suspect: Call, problem: Problem, witnesses: Sequence[Call], limits: Limits
    ) -> WitnessVotes | None:
        """Runs the suspect on a *control*: the problem without its goal, which is usually satisfiable.

        If the suspect refutes the control, returns the cross-check of that refutation. Returns None if it does not, or
        if the problem lacks premises or a goal.
        """
        statements = self._statements_of(problem)
        if not {Role.PREMISE, Role.GOAL} <= {statement.role for statement in statements}:
            return None
        statements = [statement for statement in statements if statement.role is not Role.GOAL]
        with self._written(problem, statements) as control:
            if (proof := self._proof(suspect, control, limits[0])) is None:
                return None
            found = self._check_core(suspect, problem, statements, proof, witnesses, limits)
            return found or self._ask(witnesses, control, Status.PROVED, limits[1])
