"""The base class of prover adapters, and the values that its methods take and return.

An adapter builds command lines and reads results. `execution.runner.Runner` runs the commands and enforces all limits.
"""

import hashlib
import os
import re
import shutil
import signal
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.values import SZS_ANSWERS, Goal, Outcome, Schedule, Status, Strategy
from slicewise.prover_runner.pins import Pin, Stamp, stamp_of
from slicewise.prover_runner.problems.problem import Language, Problem
from slicewise.prover_runner.processes.jobs import Finished, Fork, Job, Supervisors
from slicewise.prover_runner.provers.option_table import read_pairs
from slicewise.prover_runner.provers.output import GAVE_UP_LINE, SZS_LINE, Answer, last_lines, misreading, szs_word

# A THF variable of function type, or a lambda. Exported scripts use this pattern in awk.
HIGHER_ORDER_BINDER = r"[!?][ \t]*\[[^]]*>|\^[ \t]*\["
_OUTSIDE_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)


@dataclass(frozen=True)
class Needs:
    """The goal of a campaign and the logics of its problems. They decide which options and portfolios are used."""

    goal: Goal = Goal.ANY
    satisfiable: bool = False  # models are wanted, or a problem's header expects one
    arithmetic: bool = False
    higher_order: bool = False
    datatypes: bool = False
    smtlib: bool = False
    quantifiers: bool = True
    bit_vectors: bool = False

    @classmethod
    def of(cls, problems: Collection[Problem], goal: Goal) -> "Needs":
        """A logic is needed if any of the problems uses it."""
        return cls(
            goal,
            goal is Goal.MODEL or (goal is Goal.ANY and any(p.expected is Status.SATISFIABLE for p in problems)),
            any(problem.has_arithmetic for problem in problems),
            any(problem.features["thf_formulas"] for problem in problems),
            any(problem.has_datatypes for problem in problems),
            any(problem.is_smtlib for problem in problems),
            any(problem.features["mean_variables"] for problem in problems),
            any(problem.has_bit_vectors for problem in problems),
        )


EVERYTHING = Needs(
    Goal.ANY, satisfiable=True, arithmetic=True, higher_order=True, datatypes=True, smtlib=True, bit_vectors=True
)


@dataclass(frozen=True)
class PortfolioSlice:
    """One slice of a prover's own portfolio."""

    settings: Mapping[str, str]  # as `Prover.parse_strategy` returns them
    seconds: float
    line: str | None = None  # a strategy name that runs exactly this slice, where `settings` may omit something
    # A strategy name and seconds that run the slice as its authors meant, if the prover cannot do that on this machine.
    designed: tuple[str, float] | None = None


@dataclass(frozen=True)
class Portfolio:
    """The slices that one of the prover's own modes runs on one kind of problem."""

    name: str | None  # a key of `Prover.baselines`; None for a list that only suggests strategies to try
    slices: list[PortfolioSlice]
    problems: list[int]  # the positions of the problems of this kind
    shortest_budget: float = 0.0  # below which the mode is not used
    haste: float = 1.0  # slices may end early, so within a budget it may start slices that total `haste * budget`
    kind: str = ""  # as `Prover.kind_of` names it


@lru_cache(maxsize=16)
def _pin_of(paths: tuple[Path, ...], stamp: Stamp) -> Pin:
    """Cached, so that adapters for the same unchanged files hash them only once."""

    def content_hash() -> bytes:
        return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()

    return Pin(paths, stamp, content_hash(), content_hash)


class Prover(ABC):
    """The adapter for one prover binary.

    An adapter must set `name` and `answers`, and implement `space`, `command` and `failure_status`. The other methods
    have defaults, and each says when to override it. `registry.load_prover` maps `--prover` to an adapter.

    A *command* is a list of arguments that starts with the binary and names no problem: `with_problem` adds that.
    *Settings* map option names to values. The prover's *own modes* are its default mode and its built-in portfolios.

    Adapters are shared among threads. `slicewise prove` loads them too, so they must not import NumPy or other slow
    libraries, and must not `probe` the binary before they need the answer.
    """

    name: str  # callers may change it after loading, so read it when it is needed
    answers: Sequence[Answer]  # how the output shows a solved problem; the first that matches counts
    languages: tuple[Language, ...] = (Language.TPTP,)  # those that it reads; it is calibrated in the first
    # Whether asking for a proof changes the search. If so, an answer is first found without, and then again with one.
    proves_apart: bool = False
    grid: float = 0.01  # slice lengths are multiples of this many seconds
    file_grid: float | None = None  # the same for the prover's own schedule file, if it reads one
    shortest_budget: float = 0.01  # the fewest seconds in which a schedule can start a slice
    default_settings: Mapping[str, str] = MappingProxyType({})  # those that select the prover's default mode
    where_to_get: ClassVar[str] = ""  # added to the error message for a missing binary
    if_unchecked: ClassVar[str] = ""  # added to that for a prover that fails on a trivial theorem
    # If False, "satisfiable" for a problem with a `HIGHER_ORDER_BINDER` is not trusted, and counts as giving up.
    higher_order_models: ClassVar[bool] = True

    def __init__(self, binary: str) -> None:
        """`binary` is a path, or a name on PATH. Raises `InputError` if there is no such executable."""
        if not (found := shutil.which(binary)):
            raise InputError(
                f"prover {binary} not found, or not executable; name it with --binary. {self.where_to_get}"
            )
        self.binary = os.path.abspath(found)

    # The binary

    def identity_files(self) -> list[Path]:
        """Returns the files whose content identifies the prover. Override if more than the binary affects results."""
        return [Path(self.binary)]

    @cached_property
    def pin(self) -> Pin:
        """Detects a change to the `identity_files` while the prover is in use."""
        paths = tuple(self.identity_files())
        return _pin_of(paths, stamp_of(*paths))

    @property
    def key(self) -> str:
        """The hash of the `identity_files`, under which results are stored."""
        return self.pin.digest.hex()

    def probe(self, *arguments: str) -> str:
        """Runs the binary with these arguments and returns its output. Adapters call it to ask for option lists."""
        with Supervisors() as supervisors:
            return supervisors.run(Job([self.binary, *arguments], Path.cwd(), 10.0, output_bytes=2**21)).output

    # Options and strategies

    @abstractmethod
    def space(self, needs: Needs) -> Space:
        """Returns the search space: the options that this binary has and that matter for problems with these `needs`.

        Build it with `prover=self.name`. Its `encode` gives strategies their names, which are stored, so the same
        settings must always give the same name. No option may read or write files, or change a limit.
        """

    def parse_strategy(self, text: str) -> dict[str, str]:
        """Given a strategy's name or a line of `--strategies`, returns its settings, or raises `InputError`.

        Option names are those of the space. The caller checks the values. The default reads `NAME=VALUE` pairs;
        override it if the space's `encode` writes something else.
        """
        return read_pairs(text)

    def setting(self, name: str, value: str) -> tuple[str, str]:
        """Given an option's name and value as a user wrote them, returns both as the space spells them.

        Override if the prover has aliases, such as long and short names. Return what is unknown as it is.
        """
        return name, value

    def user_space_option(self, name: str, built_in: Option | None) -> Option | None:
        """Returns the option `name` with all the values that `--space` may give it, or None if `--space` may not.

        `built_in` is that option in the built-in space, if it is there. Override to let users search options or values
        that the binary has and the built-in space lacks.
        """
        return built_in

    def default_value(self, name: str) -> str:
        """Returns the binary's default for an option that is in no space, or "" if that is unknown.

        Only the conditions of `.smp` samplers need it. Override if the binary lists its defaults.
        """
        return ""

    def unset_value(self, option: Option) -> str:
        """Returns the value at which `--forbid NAME` holds an option. Raises `InputError` if it must always be set.

        Override if the space's default for some option is not the same as leaving it off the command line.
        """
        return option.values[0]

    def built_in_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        """Returns good strategies for the search to start from, the most promising first. Override if any are known."""
        return []

    # Command lines

    @abstractmethod
    def command(self, strategy: Strategy, proof: bool = False) -> list[str]:
        """Returns the command that runs one strategy, with no time limit. With `proof` it prints a proof or model.

        Soundness checks look in the proof for the names of the axioms that it used.
        """

    def for_seconds(self, command: Sequence[str], seconds: float) -> list[str]:
        """Returns a `command` adapted to a slice of this length. Override if a strategy divides its time by a limit."""
        return list(command)

    def with_problem(self, command: Sequence[str], problem: str) -> list[str]:
        """Returns the command with the problem added. Override if that takes more than a last argument.

        `problem` is an absolute path, or a placeholder in an exported script or in a command that is shown to users.
        """
        return [*command, problem]

    def epilogue(self, command: Sequence[str]) -> bytes:
        """Returns SMT-LIB commands to add to the problem. Override if arguments alone cannot ask for a proof."""
        return b""

    def fork(self, command: Sequence[str], problem: str) -> Fork | None:
        """Returns how to run a strategy's `command` on the problem by forking a prover that has already parsed it.

        Override if the prover can do that. If the parent ends before it is ready, the command is run as it is.
        """
        return None

    @property
    def parses_once(self) -> bool:
        return self.fork([self.binary], "/") is not None

    def with_shuffling(self, command: Sequence[str], seed: int) -> list[str] | None:
        """Returns the command with the prover's own shuffling of its input turned on. Override if it can do that.

        The default returns None, and the prover is then given a shuffled copy of the problem.
        """
        return None

    def calibration_command(self) -> list[str] | None:
        """Returns a command that stops after a fixed amount of work (about 0.1 s) on a problem that never saturates.

        It measures a machine's speed. Override if the prover can limit its steps; with None, times are not scaled.
        """
        return None

    # The prover's own modes

    def baselines(
        self, needs: Needs, budget: float, proof: bool = False, cores: int = 1, skipped: Sequence[str] = ()
    ) -> dict[str, list[str]]:
        """Returns a command for each own mode that suits `needs`, by name, with `default` first.

        The modes run for `budget` seconds on `cores` cores, and `proof` is as for `command`. A portfolio must leave out
        its slices that have a `known_fault`, or one of the `skipped` settings that `settings_to_skip` gave. Override if
        the prover has portfolios.
        """
        default = self.space(needs).strategy(self.default_settings)
        assert default
        return {"default": self.command(default, proof)}

    def portfolios(
        self,
        needs: Needs,
        problems: Sequence[Problem],
        budget: float,
        supervisors: Supervisors,
        calibration: float | None = None,
    ) -> tuple[list[Portfolio], float]:
        """Returns what each of the `baselines` runs on each kind of the `problems`, and the CPU seconds spent on this.

        The mode that is usually best comes first, and within a mode the commonest kind of problem. `supervisors` can
        run the binary to find out, and `calibration` is the seconds that `calibration_command` takes here. Override
        together with `baselines`.
        """
        return [Portfolio("default", [PortfolioSlice(self.default_settings, budget)], list(range(len(problems))))], 0.0

    def kind_of(self, problem: Problem) -> str:
        """Names the class of a problem, given its features. Override if the own modes choose their slices by one."""
        return ""

    def reading_arguments(self, strategies: Sequence[Strategy]) -> list[str]:
        """Returns the arguments that another command needs to parse every problem that all these strategies parse.

        Override if a search option changes which input the prover accepts.
        """
        return []

    # Soundness

    def known_fault(self, settings: Mapping[str, str]) -> str | None:
        """Returns why these settings are known to give wrong answers, or None. Override if the prover has such bugs."""
        return None

    def plain_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        """Returns the strategies that cross-check the answers of others, with `default_settings` first.

        Override to add a few well-tried ones that differ as much as possible.
        """
        return [self.default_settings]

    def settings_to_skip(self, unsound: Sequence[str], sound: Sequence[str]) -> list[str] | None:
        """Given the names of a portfolio's unsound and sound slices, returns the `skipped` argument for `baselines`.

        It must exclude every unsound slice, and should exclude few others. None means that this is impossible, and the
        mode is then not run. Override if a portfolio can be told to skip slices.
        """
        return None if unsound else []

    def skip_reason(self, line: str, skipped: Sequence[str]) -> str | None:
        """Returns the setting for which `baselines` skips the slice named `line`, or None."""
        return None

    # Exported schedules

    def native_schedule(self, schedule: Schedule, restricted: Collection[str] | None) -> str:
        """Returns the text of the prover's own schedule file. Override, and set `file_grid`, if it reads one.

        `restricted` names the options that the user fixed or forbade, which the prover must not change as it runs the
        file. None stands for all options.
        """
        raise InputError(f"{self.name} cannot read a schedule file; use --format sh")

    def schedule_command(self, file: Path, schedule: Schedule, proof: bool = False) -> list[str]:
        """Returns the command that runs `file`, which holds the `native_schedule`. Override together with that."""
        raise InputError(f"{self.name} cannot read a schedule file; use --format sh")

    # Results

    @abstractmethod
    def failure_status(self, finished: Finished) -> Status | None:
        """Given a run that ended by itself with no answer, returns why: `TIMEOUT`, `GAVE_UP`, `MEMORY` or `CRASH`.

        Return None if the output does not say. `outcome` then reports an error, or a crash if a signal ended the run.
        """

    def outcome(self, finished: Finished) -> Outcome:
        """Returns the result of a run. Override only for a case that `answers` and `failure_status` cannot express."""
        if complaint := misreading(finished.output, self.answers):
            return Outcome(Status.MEMORY if "out of memory" in complaint else Status.ERROR, finished.seconds, complaint)
        if finished.limit:
            return Outcome(Status.MEMORY if finished.limit == "memory" else Status.TIMEOUT, finished.seconds)
        code = finished.exit_code
        word = szs_word(finished.output)
        answer = next((answer for answer in self.answers if answer.is_in(finished.output)), None)
        if answer and (code >= 0 or answer.by_aborting):
            if answer.exit_codes is None or code in answer.exit_codes:
                return Outcome(answer.status, finished.seconds, word if word in SZS_ANSWERS else answer.word or word)
            message = f"exit {code} after an answer: {last_lines(finished.output)}"
            return Outcome(Status.CRASH, finished.seconds, message)
        if word == "Timeout":  # also what an exported script prints, whatever the prover
            return Outcome(Status.TIMEOUT, finished.seconds)
        if finished.output == GAVE_UP_LINE:
            return Outcome(Status.GAVE_UP, finished.seconds)
        # A shell reports the signal that killed its child as 128 plus the signal's number.
        status = self.failure_status(finished) or (Status.ERROR if 0 <= code <= 128 else Status.CRASH)
        failed = status in (Status.ERROR, Status.CRASH)
        return Outcome(status, finished.seconds, f"exit {code}: {last_lines(finished.output)}" if failed else "")

    def was_interrupted(self, finished: Finished) -> bool:
        """Returns whether a signal from outside Slicewise ended the run, which is then repeated.

        Override if the prover catches such signals and exits with a code of its own.
        """
        return finished.limit is None and -finished.exit_code in _OUTSIDE_SIGNALS

    def proof_in(self, output: str) -> str:
        """Given the output of a solved run, returns the proof or model. Override if the default does not find it.

        The default is the text from `SZS output start` to `SZS output end`, or else all but the SZS status lines.
        """
        marked = re.search(r"^[%#].*SZS output start(?s:.*)SZS output end.*", output, re.MULTILINE)
        return marked[0] if marked else "\n".join(line for line in output.splitlines() if not SZS_LINE.match(line))

    def is_cut_off(self, output: str) -> bool:
        """Returns whether the prover found an answer but could not write all of it, as when the disk is full.

        Override if that can show in another way than by a missing `SZS output end`.
        """
        return "SZS output start" in output and "SZS output end" not in output
