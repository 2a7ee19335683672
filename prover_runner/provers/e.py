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
from prover_runner.provers.base import Needs, Prover, last_lines, read_pairs, split_words, szs_answer, szs_word

_PROBED = ("literal-selection-strategy", "order-precedence-generation", "order-weight-generation")
_COMPOSED = ("paramod", "sine-", "queue-", *(f"{queue}-" for queue in table.QUEUES))
# Files, limits, input and output, and what changes the problem.
_NOT_FOR_SEARCH = re.compile(
    r"file|watchlist|parse|output|print|proof|limit|format|-in$|-out$|schedule|free-|question|answer|heuristic"
    r"|weight-function|help|version|verbose|silent|cnf$|prune|assume|resources|error"
)
_MEMORY_EXIT = 2
_SHORTEST_AUTO_SCHEDULE = 10.0  # E rounds its own slices down to whole seconds


def _filled(template: str, prefix: str, options: Mapping[str, str]) -> str:
    values = {name.removeprefix(prefix): "" if value == "off" else value for name, value in options.items()}
    return template.format_map(values)


def _encode(options: Mapping[str, str]) -> str:
    flags = []
    for name, value in options.items():
        if value == "off":
            continue
        if name == "paramod":
            flags.append(f"--{value}-paramod")
        elif (name, value) == ("sine", "on"):
            flags.append(f"--sine={_filled(table.SINE, 'sine-', options)}")
        elif not name.startswith(_COMPOSED):
            flags.append(f"--{name}" if value == "on" else f"--{name}={value}")
    queues = [
        f"{turns}*{_filled(function, f'{queue}-', options)}"
        for queue, function in table.QUEUES.items()
        if (turns := options.get(f"queue-{queue}", "0")) != "0"
    ]
    return shlex.join([*flags, f"--define-heuristic=({','.join(queues)})"] if queues else flags)


def _read_template(template: str, prefix: str, text: str) -> dict[str, str] | None:
    match = re.fullmatch(re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^,]*)", re.escape(template)), text)
    return match and {prefix + name: value or "off" for name, value in match.groupdict().items()}


def _read_heuristic(heuristic: str) -> dict[str, str]:
    settings = {f"queue-{queue}": "0" for queue in table.QUEUES}
    for turns, call in re.findall(r"(\d+)\*(\w+\([^)]*\))", heuristic):
        for queue, function in table.QUEUES.items():
            if settings[f"queue-{queue}"] == "0" and (arguments := _read_template(function, f"{queue}-", call)):
                settings |= {f"queue-{queue}": turns, **arguments}
                break
        else:
            raise InputError(
                f"the queue {call} is not in the search space, which has one each of {', '.join(table.QUEUES.values())}"
            )
    return settings


def _decode(flags: list[str]) -> dict[str, str]:
    """Reads E's long options. A switch that is absent is off, as it is for E."""
    settings = {option.name: "off" for option in table.OPTIONS if "off" in option.values}
    settings["literal-selection-strategy"] = "NoSelection"
    for flag in flags:
        name, _, value = flag.removeprefix("--").replace(" ", "").partition("=")
        if name == "define-heuristic":
            settings |= _read_heuristic(value)
        elif name == "sine" and (arguments := _read_template(table.SINE, "sine-", value)):
            settings |= {"sine": "on", **arguments}
        elif name.endswith("-paramod"):
            settings["paramod"] = name.removesuffix("-paramod")
        else:
            settings[name] = value or "on"
    return settings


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
        options = [option for option in table.OPTIONS if option.name in flags or option.name.startswith(_COMPOSED)]
        return Space(map(self._fitted, options), _encode)

    def unset_value(self, option: Option) -> str:
        if option.name.startswith("queue-") and "0" in option.values:
            return "0"
        return "off" if "off" in option.values or not option.name.startswith(_COMPOSED) else option.values[0]

    def settings(self, text: str) -> dict[str, str]:
        return _decode(split_words(text)) if text.startswith("--") else read_pairs(text)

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
