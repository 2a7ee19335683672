"""The adapter for any prover that a TOML file describes. docs/provers.md explains the file's keys."""

import re
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Condition, Option, Space
from slicewise.optimizer.values import Status, Strategy
from slicewise.prover_runner.problems.problem import Language
from slicewise.prover_runner.processes.jobs import Finished
from slicewise.prover_runner.provers.base import Needs, Prover
from slicewise.prover_runner.provers.option_table import split_words
from slicewise.prover_runner.provers.output import SZS_PREFIX, Answer, szs_answer
from slicewise.prover_runner.text_files import read_text

# The prior probability of an option's default. Described spaces are small, and the usual 0.8 would hardly explore them.
_DEFAULT_SHARE = 0.5
_SMT_RESULTS = {"proved": "^unsat$", "satisfiable": "^sat$", "gave_up": "^unknown", "timeout": "^timeout$"}


def _portable(pattern: str) -> str:
    """Checks that a pattern is valid, and uses nothing that only Python or only `grep -E` knows."""
    if re.search(r"\\[dDAZ]|\(\?|\[\[:", pattern.replace("\\\\", "")):
        raise ValueError(r"exported scripts use grep -E as well as Python, so \d, \A, \Z, (? and [[: are not allowed")
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(str(error)) from error
    return pattern


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value) if isinstance(value, int | float) else value


Pattern = Annotated[str, Field(min_length=1), AfterValidator(_portable)]
Value = Annotated[str, BeforeValidator(_as_text)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _OptionTable(_Table):
    values: list[Value] = Field(["off", "on"], min_length=1)
    default: Value | None = None
    flag: str | None = None
    when: dict[str, list[Value] | Value] = {}


class _Results(_Table):
    proved: Pattern = szs_answer(Status.PROVED).pattern
    satisfiable: Pattern = szs_answer(Status.SATISFIABLE).pattern
    memory: Pattern = f"{SZS_PREFIX}MemoryOut"
    timeout: Pattern = f"{SZS_PREFIX}(Timeout|ResourceOut)"
    gave_up: Pattern = f"{SZS_PREFIX}(GaveUp|Unknown|Inappropriate|Incomplete)"
    exit_codes: tuple[int, ...] | None = None


class _Description(_Table):
    name: str | None = None
    languages: list[Literal["tptp", "smtlib"]] = Field(["tptp", "smtlib"], min_length=1)
    command: Annotated[list[str], BeforeValidator(lambda text: shlex.split(text) if isinstance(text, str) else text)]
    proof_arguments: list[str] = []
    calibration_arguments: list[str] = []
    grid: float = Field(0.01, ge=0.001)
    options: dict[str, _OptionTable] = Field(min_length=1)
    results: _Results = _Results()


def _read(path: Path) -> _Description:
    try:
        description = _Description.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from error
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, cause['loc']))}: {cause['msg']}" for cause in error.errors())
        raise InputError(f"{path}: {'; '.join(causes)}") from error
    for placeholder in ("{options}", "{problem}"):
        if description.command[1:].count(placeholder) != 1:
            raise InputError(f"{path}: command needs {placeholder} once, as a word of its own after the program")
    if description.languages == ["smtlib"]:
        unset = {key: line for key, line in _SMT_RESULTS.items() if key not in description.results.model_fields_set}
        description.results = description.results.model_copy(update=unset)
    return description


def described_name(path: Path) -> str:
    return _read(path).name or path.stem


class DescribedProver(Prover):
    """The prover that the TOML file at `path` describes. `binary` replaces the program that its command names.

    A strategy's name is its `NAME=VALUE` pairs.
    """

    if_unchecked = "Check the command, the languages and the results in its description."

    def __init__(self, path: Path, binary: str | None = None) -> None:
        self._path = path.absolute()
        self._description = description = _read(path)
        program, *self._arguments = (word.replace("{here}", str(self._path.parent)) for word in description.command)
        super().__init__(binary or (str(self._path.parent / program) if "/" in program else program))
        self.name = description.name or path.stem
        self.languages = tuple(language for language in Language if language.name.lower() in description.languages)
        self.grid = self.shortest_budget = description.grid
        results = description.results
        self.answers = (
            Answer(Status.PROVED, results.proved, results.exit_codes),
            Answer(Status.SATISFIABLE, results.satisfiable, results.exit_codes),
        )

    def identity_files(self) -> list[Path]:
        """The program, the description, and any file that the command names, such as a wrapper script."""
        named = [Path(word) for word in self._arguments]
        return [Path(self.binary), self._path, *(path for path in named if path.is_absolute() and path.is_file())]

    def _arguments_for(self, name: str, value: str) -> list[str]:
        flag = self._description.options[name].flag or f"--{name}={{value}}"
        if "{value}" not in flag:
            return split_words(flag) if value == "on" else []
        return [word.replace("{value}", value) for word in split_words(flag)] if value else []

    def _encode(self, options: Mapping[str, str]) -> str:
        return shlex.join(f"{name}={value}" for name, value in options.items())

    def space(self, needs: Needs) -> Space:
        options: dict[str, Option] = {}
        for name, table in self._description.options.items():
            where = f"{self._path}: options.{name}"
            if name.lower() == "strategy" or not re.fullmatch(r"[^\s=]+", name):
                raise InputError(f"{where}: choose another name (not strategy, no blank or =), and set flag")
            if table.default not in (None, *table.values):
                raise InputError(f"{where}: the default is not among the values")
            if table.flag and "{value}" not in table.flag and not set(table.values) <= {"on", "off"}:
                raise InputError(f"{where}: flag needs {{value}}, unless the values are off and on")
            when = [Condition(parent, (v,) if isinstance(v, str) else tuple(v)) for parent, v in table.when.items()]
            for condition in when:
                if condition.option not in options or not set(condition.values) <= {*options[condition.option].values}:
                    raise InputError(f"{where}: when names {condition}, which no earlier option offers")
            values = sorted(dict.fromkeys(table.values), key=lambda value: value != table.default)
            options[name] = Option(name, tuple(values), tuple(when), _DEFAULT_SHARE)
        return Space(options.values(), self._encode, prover=self.name)

    def command(self, strategy: Strategy, proof: bool = False) -> list[str]:
        own = (setting for setting in strategy.options.items() if setting[0] in self._description.options)
        flags = [word for setting in own for word in self._arguments_for(*setting)]
        return self._with_options([*flags, *self._description.proof_arguments] if proof else flags)

    def _with_options(self, flags: list[str]) -> list[str]:
        return [self.binary, *(part for word in self._arguments for part in (flags if word == "{options}" else [word]))]

    def calibration_command(self) -> list[str] | None:
        flags = self._description.calibration_arguments
        return self._with_options(flags) if flags else None

    def with_problem(self, command: Sequence[str], problem: str) -> list[str]:
        return [problem if word == "{problem}" else word for word in command]

    def failure_status(self, finished: Finished) -> Status | None:
        for status in (Status.MEMORY, Status.TIMEOUT, Status.GAVE_UP):
            if re.search(getattr(self._description.results, status), finished.output, re.MULTILINE):
                return status
        return None
