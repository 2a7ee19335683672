"""The adapter for E."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType

from optimizer.errors import InputError
from optimizer.space import Option, Space
from optimizer.values import Status, Strategy
from prover_runner.processes import Finished
from prover_runner.provers import e_options as table
from prover_runner.provers.base import Needs, Prover, last_lines, read_pairs, szs_answer, szs_word
from prover_runner.provers.e_strings import COMPOSED, decode, encode

_PROBED = ("literal-selection-strategy", "order-precedence-generation", "order-weight-generation")
# Files, limits, input and output, and what changes the problem.
_NOT_FOR_SEARCH = re.compile(
    r"file|watchlist|parse|output|print|proof|limit|format|-in$|-out$|schedule|free-|question|answer|heuristic"
    r"|weight-function|help|version|verbose|silent|cnf$|prune|assume|resources|error"
)
_MEMORY_EXIT = 2
_SHORTEST_AUTO_SCHEDULE = 10.0  # E rounds its own slices down to whole seconds


class EProver(Prover):
    name = "e"
    answers = (szs_answer(Status.PROVED, 0), szs_answer(Status.SATISFIABLE, 0, 1))
    default_settings = MappingProxyType({"auto": "on"})
    where_to_get = "On Debian: apt-get install eprover"

    def _values_of(self, name: str) -> list[str]:
        return re.findall(r"\w+", self._ask(f"--{name}=?"))  # a wrong value makes E list the right ones

    def _fitted(self, option: Option) -> Option:
        if option.name not in _PROBED:
            return option
        known = self._values_of(option.name)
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
            return replace(option, accepts=self._values_of(name).__contains__)
        if option or name not in self._flags or _NOT_FOR_SEARCH.search(name):
            return option
        return Option(name, ("off",), accepts=re.compile(r"[\w.-]+", re.ASCII).fullmatch)

    def space(self, needs: Needs) -> Space:
        flags = self._flags
        options = [option for option in table.OPTIONS if option.name in flags or option.name.startswith(COMPOSED)]
        return Space(map(self._fitted, options), encode)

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

    def baselines(self, needs: Needs, budget: float, proof: bool = False, cores: int = 1) -> dict[str, list[str]]:
        commands = {"default": [*self._common(proof), "--auto"]}
        if budget >= _SHORTEST_AUTO_SCHEDULE:
            commands["auto-schedule"] = [*self._common(proof), "--auto-schedule", f"--cpu-limit={int(budget)}"]
        return commands

    def calibration_command(self) -> list[str]:
        return [*self._common(proof=False), "--processed-clauses-limit=1500"]

    def built_in_settings(self, needs: Needs) -> list[Mapping[str, str]]:
        return [read_pairs(text) for text in table.STARTING_STRATEGIES]

    def _failure(self, finished: Finished) -> Status | None:
        if finished.exit_code == _MEMORY_EXIT:
            return Status.MEMORY
        word = szs_word(finished.output)
        return {"ResourceOut": Status.TIMEOUT, "GaveUp": Status.GAVE_UP}.get(word)
