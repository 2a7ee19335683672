"""The adapter for E. `Prover` documents each method; the docstrings here add what is special to E."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import ceil
from types import MappingProxyType

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.values import Status, Strategy
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.jobs import Finished, Supervisors
from slicewise.prover_runner.provers.base import Needs, Portfolio, PortfolioSlice, Prover
from slicewise.prover_runner.provers.e import options as table
from slicewise.prover_runner.provers.e.built_in import read_built_in
from slicewise.prover_runner.provers.e.strings import COMPOSED, decode, encode
from slicewise.prover_runner.provers.option_table import matching, read_pairs
from slicewise.prover_runner.provers.output import Answer, last_lines, szs_answer, szs_word

# The options whose values are asked of the binary.
_PROBED = ("literal-selection-strategy", "order-precedence-generation", "order-weight-generation")
# Options that a user's space may not have: files, limits, input and output, and those that change the problem.
_NOT_FOR_SEARCH = re.compile(
    r"file|watchlist|parse|output|print|proof|limit|format|-in$|-out$|schedule|free-|question|answer|heuristic"
    r"|weight-function|help|version|verbose|silent|cnf$|prune|assume|resources|error"
)
_MEMORY_EXIT = 2
_AUTO_SCHEDULE = "--auto-schedule"
# Debian's build aborts with this message when E asks its SAT solver for an unsatisfiable core. E asks only after the
# solver has refuted the problem, so the message counts as a proof.
_SAT_REFUTATION = Answer(Status.PROVED, r"^\*\*\* picosat: compiled without trace support", None, "Theorem", True)


class EProver(Prover):
    """E. A strategy's name is its command-line options."""

    name = "e"
    answers = (szs_answer(Status.PROVED, 0), szs_answer(Status.SATISFIABLE, 0, 1), _SAT_REFUTATION)
    default_settings = MappingProxyType({"auto": "on"})
    where_to_get = "On Debian: apt-get install eprover"

    @cached_property
    def _values(self) -> dict[str, list[str]]:
        """The values of the `_PROBED` options. E lists them when it is given an invalid one."""
        return {name: re.findall(r"\w+", self.probe(f"--{name}=?")) for name in _PROBED}

    def _fitted(self, option: Option) -> Option:
        """The option without the values that this binary lacks."""
        if option.name not in _PROBED:
            return option
        known = self._values[option.name]
        values = tuple(value for value in option.values if value in known) or option.values
        further = [*known, "off"] if self._is_e3 else []  # for its built-in strategies
        return replace(option, values=values, accepts=further.__contains__)

    @cached_property
    def _flags(self) -> set[str]:
        """The long options that this binary has."""
        manual = self.probe("--help")
        flags = set(re.findall(r"^ +--([\w-]+)", manual, re.MULTILINE))
        if "define-heuristic" not in flags:
            raise InputError(f"{self.binary} does not list E's options: {last_lines(manual)}")
        return flags

    @property
    def _is_e3(self) -> bool:
        return "select-strategy" in self._flags

    @property
    def _shortest_auto_schedule(self) -> float:
        """E's own slices are whole seconds. Version 3 rounds them up, and 2.6 down, perhaps to nothing."""
        return 2.0 if self._is_e3 else 10.0

    def user_space_option(self, name: str, built_in: Option | None) -> Option | None:
        if built_in and name in _PROBED:
            return replace(built_in, accepts=self._values[name].__contains__)
        if built_in or name not in self._flags or _NOT_FOR_SEARCH.search(name):
            return built_in
        return Option(name, ("off",), accepts=matching(r"[\w.-]+"))

    def space(self, needs: Needs) -> Space:
        known = table.options_of_e3(needs.higher_order) if self._is_e3 else table.OPTIONS
        options = [o for o in known if o.name in self._flags or o.name.startswith(COMPOSED)]
        return Space(map(self._fitted, options), encode, prover=self.name)

    def unset_value(self, option: Option) -> str:
        """`off` leaves a flag out, and 0 turns leave a queue out. Other parts of a flag stay at their defaults."""
        if option.name.startswith("queue-") and "0" in option.values:
            return "0"
        return "off" if "off" in option.values or not option.name.startswith(COMPOSED) else option.values[0]

    def parse_strategy(self, text: str) -> dict[str, str]:
        return decode(text, self._is_e3)

    def _command(self, proof: bool, *arguments: str) -> list[str]:
        return [self.binary, "--silent", "--tstp-format", *(["--proof-object"] if proof else []), *arguments]

    def command(self, strategy: Strategy, proof: bool = False) -> list[str]:
        return self._command(proof, *shlex.split(strategy.name))

    def for_seconds(self, command: Sequence[str], seconds: float) -> list[str]:
        """Without a limit, `--auto-schedule` plans for 300 s, and a short slice runs only its first strategy."""
        divides_time = _AUTO_SCHEDULE in command and seconds >= self._shortest_auto_schedule
        return [*command, f"--cpu-limit={int(seconds)}"] if divides_time else list(command)

    def baselines(
        self, needs: Needs, budget: float, proof: bool = False, cores: int = 1, skipped: Sequence[str] = ()
    ) -> dict[str, list[str]]:
        commands = {"default": self._command(proof, "--auto")}
        if cores > 1 and self._is_e3:
            commands["auto-schedule"] = self._command(proof, f"{_AUTO_SCHEDULE}={cores}", f"--cpu-limit={ceil(budget)}")
        elif budget >= self._shortest_auto_schedule:
            commands["auto-schedule"] = self.for_seconds(self._command(proof, _AUTO_SCHEDULE), budget)
        return commands

    def portfolios(
        self,
        needs: Needs,
        problems: Sequence[Problem],
        budget: float,
        supervisors: Supervisors,
        calibration: float | None = None,
    ) -> tuple[list[Portfolio], float]:
        (default,), _ = super().portfolios(needs, problems, budget, supervisors)
        slices = [PortfolioSlice({"auto": "schedule"}, budget)]
        return [Portfolio("auto-schedule", slices, default.problems, self._shortest_auto_schedule), default], 0.0

    def plain_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        return [self.default_settings, {}, {"term-ordering": "LPO4", "literal-selection-strategy": "NoSelection"}]

    def calibration_command(self) -> list[str]:
        return self._command(False, "--processed-clauses-limit=1500")

    def built_in_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        listing = self.probe("--print-strategy=>all-strats<") if self._is_e3 else ""
        return [*map(read_pairs, table.STARTING_STRATEGIES), *read_built_in(listing)]

    def proof_in(self, output: str) -> str:
        if "SZS output start" not in output and _SAT_REFUTATION.is_in(output):
            return "% E's SAT solver refuted a set of instances, and this build of E cannot print such a proof."
        return super().proof_in(output)

    def failure_status(self, finished: Finished) -> Status | None:
        if finished.exit_code == _MEMORY_EXIT:
            return Status.MEMORY
        return {"ResourceOut": Status.TIMEOUT, "GaveUp": Status.GAVE_UP}.get(szs_word(finished.output))
