"""The adapter for E."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.values import Outcome, Status, Strategy
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.jobs import Finished, Supervisors
from slicewise.prover_runner.provers.base import (
    Answer,
    Listed,
    Needs,
    Portfolio,
    Prover,
    last_lines,
    read_pairs,
    szs_answer,
    szs_word,
)
from slicewise.prover_runner.provers.e import options as table
from slicewise.prover_runner.provers.e.strings import COMPOSED, decode, encode

_PROBED = ("literal-selection-strategy", "order-precedence-generation", "order-weight-generation")
# Files, limits, input and output, and what changes the problem.
_NOT_FOR_SEARCH = re.compile(
    r"file|watchlist|parse|output|print|proof|limit|format|-in$|-out$|schedule|free-|question|answer|heuristic"
    r"|weight-function|help|version|verbose|silent|cnf$|prune|assume|resources|error"
)
_MEMORY_EXIT = 2
_SHORTEST_AUTO_SCHEDULE = 10.0  # E rounds its own slices down to whole seconds
_AUTO_SCHEDULE = "--auto-schedule"
# E asks its SAT solver for a core only when that has refuted the problem, and Debian's build of the solver then aborts.
_SAT_REFUTATION = Answer(Status.PROVED, r"^\*\*\* picosat: compiled without trace support", None, "Theorem")


class EProver(Prover):
    name = "e"
    answers = (szs_answer(Status.PROVED, 0), szs_answer(Status.SATISFIABLE, 0, 1), _SAT_REFUTATION)
    default_settings = MappingProxyType({"auto": "on"})
    where_to_get = "On Debian: apt-get install eprover"

    @cached_property
    def _values(self) -> dict[str, list[str]]:
        """A wrong value makes E list the right ones."""
        return {name: re.findall(r"\w+", self._ask(f"--{name}=?")) for name in _PROBED}

    def _fitted(self, option: Option) -> Option:
        if option.name not in _PROBED:
            return option
        known = self._values[option.name]
        return replace(option, values=tuple(value for value in option.values if value in known) or option.values)

    @cached_property
    def _flags(self) -> set[str]:
        manual = self._ask("--help")
        flags = set(re.findall(r"^ +--([\w-]+)", manual, re.MULTILINE))
        if "define-heuristic" not in flags:
            raise InputError(f"{self.binary} does not list E's options: {last_lines(manual)}")
        return flags

    def open_option(self, option: Option | None, name: str) -> Option | None:
        if name in _PROBED and option:
            return replace(option, accepts=self._values[name].__contains__)
        if option or name not in self._flags or _NOT_FOR_SEARCH.search(name):
            return option
        return Option(name, ("off",), accepts=re.compile(r"[\w.-]+", re.ASCII).fullmatch)

    def space(self, needs: Needs) -> Space:
        flags = self._flags
        options = [option for option in table.OPTIONS if option.name in flags or option.name.startswith(COMPOSED)]
        return Space(map(self._fitted, options), encode, prover=self.name)

    def unset_value(self, option: Option) -> str:
        if option.name.startswith("queue-") and "0" in option.values:
            return "0"
        return "off" if "off" in option.values or not option.name.startswith(COMPOSED) else option.values[0]

    def settings(self, text: str) -> dict[str, str]:
        return decode(text)

    def _common(self, proof: bool) -> list[str]:
        return [self.binary, "--silent", "--tstp-format", *(["--proof-object"] if proof else [])]

    def command(self, strategy: Strategy, proof: bool = False) -> list[str]:
        return [*self._common(proof), *shlex.split(strategy.name)]

    def for_seconds(self, command: Sequence[str], seconds: float) -> list[str]:
        """Without a limit, E's own schedule is one for 300 s, of which a short slice runs only the first strategy."""
        divided = _AUTO_SCHEDULE in command and seconds >= _SHORTEST_AUTO_SCHEDULE
        return [*command, *[f"--cpu-limit={int(seconds)}"] * divided]

    def baselines(
        self, needs: Needs, budget: float, proof: bool = False, cores: int = 1, skipped: Sequence[str] = ()
    ) -> dict[str, list[str]]:
        commands = {"default": [*self._common(proof), "--auto"]}
        if budget >= _SHORTEST_AUTO_SCHEDULE:
            commands["auto-schedule"] = self.for_seconds([*self._common(proof), _AUTO_SCHEDULE], budget)
        return commands

    def portfolios(
        self, needs: Needs, problems: Sequence[Problem], budget: float, supervisors: Supervisors
    ) -> tuple[list[Portfolio], float]:
        (default,), _ = super().portfolios(needs, problems, budget, supervisors)
        slices = [Listed({"auto": "schedule"}, budget)]
        return [Portfolio("auto-schedule", slices, default.problems, _SHORTEST_AUTO_SCHEDULE), default], 0.0

    def plain_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        return [self.default_settings, {}, {"term-ordering": "LPO4", "literal-selection-strategy": "NoSelection"}]

    def calibration_command(self) -> list[str]:
        return [*self._common(proof=False), "--processed-clauses-limit=1500"]

    def built_in_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        return [read_pairs(text) for text in table.STARTING_STRATEGIES]

    def outcome(self, finished: Finished) -> Outcome:
        if re.search(_SAT_REFUTATION.pattern, finished.output, re.MULTILINE):
            return Outcome(Status.PROVED, finished.seconds, _SAT_REFUTATION.word)
        return super().outcome(finished)

    def proof_in(self, output: str) -> str:
        if "SZS output start" not in output and re.search(_SAT_REFUTATION.pattern, output, re.MULTILINE):
            return "% E's SAT solver refuted a set of instances, and this build of E cannot print such a proof."
        return super().proof_in(output)

    def _failure(self, finished: Finished) -> Status | None:
        if finished.exit_code == _MEMORY_EXIT:
            return Status.MEMORY
        word = szs_word(finished.output)
        return {"ResourceOut": Status.TIMEOUT, "GaveUp": Status.GAVE_UP}.get(word)
