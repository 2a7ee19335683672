"""What Slicewise needs to know of a prover. An adapter builds command lines and reads results; it sets no limits."""

import hashlib
import os
import re
import shlex
import shutil
import signal
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.values import SZS_ANSWERS, Goal, Outcome, Schedule, Status, Strategy
from slicewise.prover_runner.pins import Pin, Stamp, stamp_of
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.jobs import Finished, Job, Supervisors

# Patterns that both Python and `grep -E` read, since exported scripts use them too.
SZS_PREFIX = r"^[%#]+ *(\([0-9]+\))? *SZS status +"
HIGHER_ORDER_BINDER = r"[!?][ \t]*\[[^]]*>|\^[ \t]*\["  # a variable for functions, or a lambda
_SZS_LINE = re.compile(SZS_PREFIX + r"(\w+)", re.MULTILINE)
_OUTSIDE_SIGNALS = {-number for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)}
_PROBE_SECONDS = 10.0
_PROBE_OUTPUT_BYTES = 2**21


def _content_hash(paths: Sequence[Path]) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


@lru_cache(maxsize=16)
def _pin_of(paths: tuple[Path, ...], stamp: Stamp) -> Pin:
    return Pin(paths, stamp, _content_hash(paths), lambda: _content_hash(paths))


def szs_word(output: str) -> str:
    """The last SZS status that is an answer, else the last of all: a portfolio prints one for each slice."""
    words = [match[2] for match in _SZS_LINE.finditer(output)]
    return ([word for word in words if word in SZS_ANSWERS] or words or [""])[-1]


def last_lines(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return " ".join(lines[-3:])[-400:] or "no output"


def split_words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{error} in {text!r}") from error


def read_pairs(text: str) -> dict[str, str]:
    """Reads `name=value name=value`."""
    pairs = [word.partition("=") for word in split_words(text)]
    if not all(equals for _, equals, _ in pairs):
        raise InputError(f"expected NAME=VALUE pairs: {text!r}")
    return {name: value for name, _, value in pairs}


@dataclass(frozen=True)
class Answer:
    """How output shows that a problem is settled."""

    status: Status
    pattern: str
    exit_codes: tuple[int, ...] | None  # None allows any
    word: str = ""  # the SZS word, where the output has none


def szs_answer(status: Status, *exit_codes: int) -> Answer:
    words = "|".join(word for word, meaning in SZS_ANSWERS.items() if meaning is status)
    return Answer(status, f"{SZS_PREFIX}({words})([^A-Za-z]|$)", exit_codes or None)


@dataclass(frozen=True)
class Needs:
    """What a set of problems calls for."""

    goal: Goal = Goal.ANY
    satisfiable: bool = False
    arithmetic: bool = False
    higher_order: bool = False
    datatypes: bool = False
    smtlib: bool = False

    @classmethod
    def of(cls, problems: Iterable[Problem], goal: Goal) -> "Needs":
        problems = list(problems)
        return cls(
            goal,
            goal is Goal.MODEL or (goal is Goal.ANY and any(p.expected is Status.SATISFIABLE for p in problems)),
            any(problem.has_arithmetic for problem in problems),
            any(problem.features["thf_formulas"] for problem in problems),
            any(problem.has_datatypes for problem in problems),
            any(problem.is_smtlib for problem in problems),
        )


EVERYTHING = Needs(Goal.ANY, satisfiable=True, arithmetic=True, higher_order=True, datatypes=True, smtlib=True)


@dataclass(frozen=True)
class Listed:
    """One slice of a prover's own portfolio."""

    settings: Mapping[str, str]
    seconds: float
    line: str | None = None  # a strategy name that runs it as it is, if `settings` may not capture it all


@dataclass(frozen=True)
class Portfolio:
    """What one of the prover's own modes runs on some of the problems. One with no name only offers its strategies."""

    name: str | None  # as in `Prover.baselines`
    slices: list[Listed]
    problems: list[int]
    shortest_budget: float = 0.0
    haste: float = 1.0  # it may get through slices of this many times its budget, as some end early


class Prover(ABC):
    """One binary. Commands name no problem; `with_problem` adds it."""

    name: str
    answers: Sequence[Answer]
    grid: float = 0.01  # slices are multiples of this many seconds
    shortest_budget: float = 0.01
    default_settings: Mapping[str, str] = MappingProxyType({})  # the prover's default mode, as a strategy
    export_format: ClassVar[str] = "sh"
    where_to_get: ClassVar[str] = ""
    higher_order_models: ClassVar[bool] = True  # whether it can be believed when it calls such a problem satisfiable

    def __init__(self, binary: str) -> None:
        found = shutil.which(binary)
        if found is None:
            raise InputError(
                f"prover {binary} not found, or not executable; name it with --binary. {self.where_to_get}"
            )
        self.binary = os.path.abspath(found)

    def _identity(self) -> list[Path]:
        return [Path(self.binary)]

    @cached_property
    def pin(self) -> Pin:
        paths = tuple(self._identity())
        return _pin_of(paths, stamp_of(*paths))

    @property
    def key(self) -> str:
        """The content hash under which results are stored."""
        return self.pin.digest.hex()

    @cached_property
    def verdict_lines(self) -> str:
        """A pattern for the lines that must survive when output is too long to keep."""
        return "|".join(f"(?:{answer.pattern})" for answer in self.answers)

    def _ask(self, *arguments: str) -> str:
        with Supervisors() as supervisors:
            job = Job([self.binary, *arguments], Path.cwd(), _PROBE_SECONDS, _PROBE_OUTPUT_BYTES)
            return supervisors.run(job).output

    @abstractmethod
    def space(self, needs: Needs) -> Space:
        """The search options that this binary has and these problems need."""

    @abstractmethod
    def settings(self, text: str) -> dict[str, str]:
        """Reads a strategy as users write it. Names are those of the space; values are not yet checked."""

    def setting(self, name: str, value: str) -> tuple[str, str]:
        """An option's name and value as the space spells them."""
        return name, value

    def open_option(self, option: Option | None, name: str) -> Option | None:
        """An option as a user's own space may have it, given that of the built-in space, if there is one."""
        return option

    def default_value(self, name: str, option: Option | None) -> str:
        return option.values[0] if option else ""

    def unset_value(self, option: Option) -> str:
        """The value that stands for leaving the option alone."""
        return option.values[0]

    @abstractmethod
    def command(self, strategy: Strategy, proof: bool = False) -> list[str]: ...

    def for_seconds(self, command: Sequence[str], seconds: float) -> list[str]:
        """The command for a slice of this length, if its strategy must know that."""
        return list(command)

    def reading_arguments(self, strategies: Sequence[Strategy]) -> list[str]:
        """What a portfolio's command needs so that it can read the problems that all these strategies can."""
        return []

    def with_problem(self, command: Sequence[str], problem: str) -> list[str]:
        return [*command, problem]

    @abstractmethod
    def baselines(
        self, needs: Needs, budget: float, proof: bool = False, cores: int = 1, skipped: Sequence[str] = ()
    ) -> dict[str, list[str]]:
        """Commands for the prover alone: `default` first, then its fitting portfolios.

        A portfolio leaves out the slices that are known to be unsound, and those with one of the `skipped` settings.
        """

    def portfolios(
        self, needs: Needs, problems: Sequence[Problem], budget: float, supervisors: Supervisors
    ) -> tuple[list[Portfolio], float]:
        """The slices of each baseline for each kind of problem, and the CPU seconds spent to find out.

        The baseline that is usually best comes first, and so does the commonest kind.
        """
        return [Portfolio("default", [Listed(self.default_settings, budget)], list(range(len(problems))))], 0.0

    def skipping(self, unsound: Sequence[str], sound: Sequence[str]) -> list[str] | None:
        """What `baselines` must skip to leave out the `unsound` lines and few of the others. None if it cannot."""
        return None if unsound else []

    def skipped_for(self, line: str, skipped: Sequence[str]) -> str | None:
        """The setting for which `baselines` leaves out a slice, if it does."""
        return None

    def known_fault(self, settings: Mapping[str, str]) -> str | None:
        """Why these settings give wrong answers, if they are known to."""
        return None

    def plain_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        """Well-tried strategies that differ much, to confirm the answers of others. The default is first."""
        return [self.default_settings]

    def built_in_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        """More strategies to start from, the most promising first."""
        return []

    def native_schedule(self, schedule: Schedule, restricted: Collection[str] | None) -> str:
        """`restricted` names the options that the user fixed or forbade; None stands for all."""
        raise InputError(f"{self.name} cannot read a schedule file; use --format sh")

    def schedule_command(
        self, file: Path, schedule: Schedule, proof: bool = False, own_status: bool = True
    ) -> list[str]:
        """Runs a file in `export_format`. `own_status` asks for the prover's exit status, which `outcome` needs."""
        return ["sh", str(file), *["--no-proof"] * (not proof), *["--prover-status"] * own_status]

    def calibration_command(self) -> list[str] | None:
        """Does a fixed amount of work, whatever the machine."""
        return None

    def shuffled(self, command: Sequence[str], seed: int) -> list[str] | None:
        """The command with the prover's own shuffling, if it has any."""
        return None

    def proof_in(self, output: str) -> str:
        """The part between the SZS output marks, if the prover prints them."""
        marked = re.search(r"^[%#].*SZS output start(?s:.*)SZS output end.*", output, re.MULTILINE)
        return marked[0] if marked else "\n".join(line for line in output.splitlines() if not _SZS_LINE.match(line))

    def is_cut_off(self, output: str) -> bool:
        """Whether an answer was found, but could not be written down whole."""
        return "SZS output start" in output and "SZS output end" not in output

    @abstractmethod
    def _failure(self, finished: Finished) -> Status | None:
        """Why a run that ended by itself gave no answer, if the output says."""

    def was_interrupted(self, finished: Finished) -> bool:
        return finished.limit is None and finished.exit_code in _OUTSIDE_SIGNALS

    def outcome(self, finished: Finished) -> Outcome:
        seconds, output = finished.seconds, finished.output
        if finished.limit:
            return Outcome(Status.MEMORY if finished.limit == "memory" else Status.TIMEOUT, seconds)
        for answer in self.answers if finished.exit_code >= 0 else ():
            if re.search(answer.pattern, output, re.MULTILINE):
                if answer.exit_codes is None or finished.exit_code in answer.exit_codes:
                    word = szs_word(output)
                    return Outcome(answer.status, seconds, word if word in SZS_ANSWERS else answer.word or word)
                return Outcome(
                    Status.CRASH, seconds, f"exit {finished.exit_code} after an answer: {last_lines(output)}"
                )
        if szs_word(output) == "Timeout":  # also what an exported script prints, whatever the prover
            return Outcome(Status.TIMEOUT, seconds)
        # A shell reports the signal that killed its child as 128 plus the number.
        status = self._failure(finished) or (Status.ERROR if 0 <= finished.exit_code <= 128 else Status.CRASH)
        failed = status in (Status.ERROR, Status.CRASH)
        return Outcome(status, seconds, f"exit {finished.exit_code}: {last_lines(output)}" if failed else "")
