"""What the adapters of SMT solvers share. `Prover` documents each method."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import DEFAULT_SHARE, Option, Space
from slicewise.optimizer.values import Status
from slicewise.prover_runner.problems.problem import Language
from slicewise.prover_runner.processes.jobs import Finished
from slicewise.prover_runner.provers.base import Needs, Prover
from slicewise.prover_runner.provers.option_table import option, read_pairs
from slicewise.prover_runner.provers.output import SMT_ANSWERS, SMT_UNKNOWN

# Both solvers choose many defaults by the problem's logic, but only for options that the command line does not name.
UNSET = "auto"
DEFAULT_NAME = "default"  # of the strategy that sets nothing
_SWITCH = {"true", "false"}
_ALIASES = {"on": "true", "off": "false"}


def choice(
    name: str, values: str, when: str = "", share: float = DEFAULT_SHARE, accepts: Callable[[str], object] | None = None
) -> Option:
    """A row of a solver's table, as for `option`. The default, `UNSET`, is added to the values."""
    is_switch = set(values.split()) <= _SWITCH
    return option(name, f"{UNSET} {values}", when, share, accepts or (_SWITCH if is_switch else set()).__contains__)


class Table(NamedTuple):
    """A solver's options, in groups by the problems that they matter for, and its strategies as `NAME=VALUE` pairs."""

    general: list[Option]
    quantifiers: list[Option]
    bit_vectors: list[Option]
    starting: Sequence[str]
    plain: Sequence[str]  # as for `Prover.plain_settings`, after the default


class SmtSolver(Prover):
    """A strategy's name is its command-line arguments."""

    languages = (Language.SMTLIB,)
    answers = SMT_ANSWERS
    proves_apart = True
    table: ClassVar[Table]

    @abstractmethod
    def _fit(self, options: Sequence[Option]) -> Iterable[Option]:
        """Yields the options that this binary has, each with the values that it has."""

    @abstractmethod
    def _arguments(self, options: Mapping[str, str]) -> str:
        """Returns the arguments for the options that are set, quoted for a shell."""

    @cached_property
    def _options(self) -> dict[str, Option]:
        table = self.table
        fitted = {found.name: found for found in self._fit([*table.general, *table.quantifiers, *table.bit_vectors])}
        if not fitted:
            raise InputError(f"{self.binary} does not list the options of {self.name}")
        return fitted

    def _encode(self, options: Mapping[str, str]) -> str:
        return self._arguments({name: value for name, value in options.items() if value != UNSET}) or DEFAULT_NAME

    def space(self, needs: Needs) -> Space:
        table = self.table
        wanted = [*table.general, *table.quantifiers * needs.quantifiers, *table.bit_vectors * needs.bit_vectors]
        options = (self._options[row.name] for row in wanted if row.name in self._options)
        return Space(options, self._encode, prover=self.name)

    def setting(self, name: str, value: str) -> tuple[str, str]:
        is_switch = name in self._options and self._options[name].accepts("true")
        return name, _ALIASES.get(value, value) if is_switch else value

    def built_in_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        return [read_pairs(text) for text in self.table.starting]

    def plain_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        return [self.default_settings, *map(read_pairs, self.table.plain)]

    def proof_in(self, output: str) -> str:
        """Returns the unsat core or the model, which follows the answer."""
        lines = output.partition("sat\n")[2].splitlines()
        return "\n".join(line for line in lines if not line.startswith(('(error "', "(:reason-unknown")))

    def failure_status(self, finished: Finished) -> Status | None:
        if "out of memory" in finished.output or "bad_alloc" in finished.output:
            return Status.MEMORY
        return Status.GAVE_UP if SMT_UNKNOWN.search(finished.output) else None
