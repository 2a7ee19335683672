"""Running a prover's commands on problems, under limits."""

import re
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from slicewise.optimizer.values import Cut, Outcome, Status, Strategy
from slicewise.prover_runner.pins import while_unchanged
from slicewise.prover_runner.problems.files import SMT_SUFFIX
from slicewise.prover_runner.problems.languages.smtlib.commands import read_query
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.jobs import OUTPUT_BYTES, Finished, Job, Supervisors
from slicewise.prover_runner.provers.base import HIGHER_ORDER_BINDER, Prover
from slicewise.prover_runner.provers.output import GAVE_UP_LINE

_ATTEMPTS = 3  # a run that is killed from outside this often counts as a crash


def _rewriting() -> Any:
    from slicewise.prover_runner.problems import rewriting  # noqa: PLC0415 (leaves the light path)

    return rewriting


class Parsing(NamedTuple):
    """Asks that a run be forked from a process that has parsed the problem, and gives that process's limits."""

    seconds: float
    wall_seconds: float | None = None
    schedule: int = 0  # if set, only slices with this number share the process, and the limits cover the run too


class Call(NamedTuple):
    """A command of the prover with this name, the same command set to print a proof, and the axioms that it is for."""

    prover: str
    command: Sequence[str]
    proving: Sequence[str]
    cut: Cut | None = None

    @classmethod
    def of(cls, prover: Prover, strategy: Strategy, more: Sequence[str] = ()) -> "Call":
        command, proving = ([*prover.command(strategy.uncut, proof), *more] for proof in (False, True))
        return cls(prover.name, command, proving, strategy.cut)


class Runner:
    """Runs commands of one prover, each with `memory_mb` of memory.

    It is a context manager that kills what still runs when it closes, and threads may share it. A run counts only if
    the files of the prover and the problem stayed unchanged. `pinned=False` skips that check, and so the hashing of
    the binary. Closing it does not close `supervisors`, if it is lent those.
    """

    def __init__(
        self, prover: Prover, memory_mb: int, pinned: bool = True, supervisors: Supervisors | None = None
    ) -> None:
        self.prover = prover
        self._memory_mb = memory_mb
        self._pinned = pinned
        self._stack = ExitStack()
        self.scratch = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="slicewise-")))
        self.supervisors = supervisors or self._stack.enter_context(Supervisors(memory_mb))
        self._copies: dict[str, Problem] = {}
        self._copying = threading.Lock()
        self._discarded = 0  # counts the changes to files, after which nothing parsed is used again

    def runnable(self, problem: Problem) -> Problem:
        """Returns the problem as a file that the prover can read: the original, or a copy in the scratch folder.

        A shuffled problem gets a permuted copy, unless the prover can shuffle its input itself.
        """
        permute = problem.shuffle and self.prover.with_shuffling([], problem.shuffle) is None
        if permute or problem.needs_copy:
            with self._copying:
                if not (copy := self._copies.get(problem.digest)):
                    write = _rewriting().permuted if permute else _rewriting().runnable
                    copy = self._copies[problem.digest] = write(problem, self.scratch)
                return copy
        if problem.text is None:
            return problem
        with self._copying:
            path = self.scratch / f"stdin{SMT_SUFFIX if problem.is_smtlib else '.p'}"
            if not path.exists() or path.read_bytes() != problem.text:
                path.write_bytes(problem.text)
                self._discarded += 1
        return replace(problem, path=path, text=None)

    def _written(self, problem: Problem) -> Problem:
        """Writes a cut problem to the thread's own folder, under the name of the original, which provers print."""
        (folder := self.scratch / f"thread-{threading.get_ident()}").mkdir(exist_ok=True)
        text = problem.text or b""
        if problem.shuffle and self.prover.with_shuffling([], problem.shuffle) is None:
            text = _rewriting().shuffled(problem)
        path = folder / (problem.path.name.partition(".")[0] + (SMT_SUFFIX if problem.is_smtlib else ".p"))
        path.write_bytes(text)
        return replace(problem, path=path, root=folder, text=None)

    @contextmanager
    def _file_for(self, command: Sequence[str], problem: Problem) -> Iterator[Problem]:
        """The `runnable` problem, with what the command needs added at its end."""
        with ExitStack() as stack:
            file = self._written(problem) if problem.sources else self.runnable(problem)
            if problem.sources:
                stack.callback(file.path.unlink)
            if epilogue := self.prover.epilogue(command):
                copy = stack.enter_context(tempfile.NamedTemporaryFile(dir=self.scratch, suffix=SMT_SUFFIX))
                copy.write(read_query(file.path.read_bytes()).text() + epilogue)
                copy.flush()
                file = replace(file, path=Path(copy.name))
            yield file

    def finish(
        self,
        command: Sequence[str],
        problem: Problem,
        limit: float,
        output_bytes: int = OUTPUT_BYTES,
        wall_seconds: float | None = None,
        parsing: Parsing | None = None,
        printing_seconds: float = 0.0,
    ) -> Finished:
        """Runs the command on the problem for at most `limit` CPU seconds, and returns its raw output and exit code.

        With `parsing`, the command must be that of one strategy. If the prover can fork it, the thread's next runs on
        the whole problem are not parsed again. `printing_seconds` are granted to a run that has begun to answer.

        A run that was killed from outside is repeated. So is one that was starved of CPU time, but only once, and
        not if `parsing` has a wall-clock limit: the caller then keeps a deadline.
        """
        if problem.language not in self.prover.languages:
            return Finished(1, 0.0, f"{self.prover.name} does not read {problem.language}")
        if problem.shuffle:
            command = self.prover.with_shuffling(command, problem.shuffle) or command
        answer_lines = "|".join(f"(?:{answer.pattern})" for answer in self.prover.answers)

        def run_once() -> Finished:
            with self._file_for(command, problem) as file:
                return run_on(file)

        def run_on(file: Problem) -> Finished:
            whole = self.prover.with_problem(command, str(file.path))
            job = Job(whole, file.root, limit, output_bytes, wall_seconds, answer_lines, printing_seconds)
            if parsing and not problem.sources and (fork := self.prover.fork(command, str(file.path))):
                fork = replace(fork, parsing_seconds=parsing.seconds, parsing_wall_seconds=parsing.wall_seconds)
                version = f"{problem.digest} {parsing.schedule} {self._discarded}"
                job = replace(job, fork=replace(fork, covers_run=bool(parsing.schedule), version=version))
            return self.supervisors.run(job)

        def discard() -> None:
            self._copies.pop(problem.digest, None)
            self._discarded += 1

        pins = [self.prover.pin, *problem.pins] if self._pinned else []
        has_deadline = parsing is not None and parsing.wall_seconds is not None
        for attempt in range(_ATTEMPTS):
            finished = while_unchanged(pins, run_once, discard)
            if not (self.prover.was_interrupted(finished) or (finished.starved and not attempt and not has_deadline)):
                break
        if self._is_untrusted_model(finished, problem):
            return replace(finished, exit_code=1, output=GAVE_UP_LINE)
        return finished

    def _is_untrusted_model(self, finished: Finished, problem: Problem) -> bool:
        """Whether the prover called a cut problem satisfiable, or a higher-order one without `higher_order_models`."""
        is_trusted = self.prover.higher_order_models and not problem.sources
        if is_trusted or self.prover.outcome(finished).status is not Status.SATISFIABLE:
            return False
        if problem.sources:
            return True
        if problem.is_smtlib or b"thf" not in (problem := self.runnable(problem)).path.read_bytes():
            return False
        statements = _rewriting().statements(replace(problem, joined=None, library=str(problem.root)))
        texts = (statement.text.replace(b"\n", b" ") for statement in statements)
        return any(text.startswith(b"thf") and re.search(HIGHER_ORDER_BINDER.encode(), text) for text in texts)

    def run(self, command: Sequence[str], problem: Problem, limit: float, wall_seconds: float | None = None) -> Outcome:
        """As `finish`, but returns the outcome that the adapter reads from the output."""
        return self.prover.outcome(self.finish(command, problem, limit, wall_seconds=wall_seconds))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


class Runners(dict[str, Runner]):
    """A `Runner` for each prover, by name, as one context manager. `lent` has supervisors for them to use."""

    def __init__(
        self, provers: Iterable[Prover], memory_mb: int, pinned: bool = True, lent: Mapping[str, Supervisors] = {}
    ) -> None:
        super().__init__({prover.name: Runner(prover, memory_mb, pinned, lent.get(prover.name)) for prover in provers})
        self._settings = memory_mb, pinned

    def twin(self) -> "Runners":
        """Returns runners with the same settings, which can be closed on their own."""
        return Runners((runner.prover for runner in self.values()), *self._settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with ExitStack() as stack:
            for runner in self.values():
                stack.push(runner)
