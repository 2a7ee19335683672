"""The adapter for z3. `Prover` and `SmtSolver` document each method."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Option
from slicewise.optimizer.values import Strategy
from slicewise.prover_runner.provers.option_table import read_pairs
from slicewise.prover_runner.provers.smt.solver import DEFAULT_NAME, UNSET, SmtSolver
from slicewise.prover_runner.provers.smt.z3_options import ENGINES, QI_COSTS, STEP, TABLE, TACTIC

_PIPELINE = "tactic.default_tactic"
_COST = "smt.qi.cost"
_CORES = "unsat_core=true"


def _attempt(step: str) -> str:
    """A tactic fails on problems that it cannot handle, and some do whenever an unsat core is wanted."""
    return f"(or-else {step} skip)"


def _pipeline(engine: str, steps: Iterable[str]) -> str:
    return f"(then {' '.join(['simplify', *map(_attempt, steps), ENGINES[engine]])})"


def _read_pipeline(text: str) -> dict[str, str]:
    """The inverse of `_pipeline`."""
    steps = re.findall(r"\(or-else ([\w-]+) skip\)", text)
    for engine in ENGINES:
        if _pipeline(engine, steps) == text:
            return {TACTIC: engine} | {STEP + step: "true" for step in steps}
    raise InputError(f"the tactic {text} is not in the search space; write pairs such as {TACTIC}=smt {STEP}der=true")


class Z3(SmtSolver):
    name = "z3"
    where_to_get = "On Debian: apt-get install z3"
    table = TABLE

    def _parameters(self) -> set[str]:
        names, module = set(), ""
        for heading, name in re.findall(r"^\[module\] (\w+)|^ +([\w.]+) \(", self.probe("-p"), re.MULTILINE):
            module = f"{heading}." if heading else module
            names.add(module + name)
        return names

    def _fit(self, options: Sequence[Option]) -> Iterable[Option]:
        known = self._parameters()
        tactics = set(re.findall(r"^- (\S+)", self.probe("-tactics"), re.MULTILINE))
        known |= {STEP + tactic for tactic in tactics}
        for option in options:
            if option.name == TACTIC and _PIPELINE in known:
                yield replace(option, values=tuple(name for name in option.values if name in {UNSET, *tactics}))
            elif option.name in known:
                yield option

    def _arguments(self, options: Mapping[str, str]) -> str:
        parameters = {name: value for name, value in options.items() if name != TACTIC and not name.startswith(STEP)}
        if _COST in options:
            parameters[_COST] = QI_COSTS[options[_COST]]
        if TACTIC in options:
            steps = (name.removeprefix(STEP) for name in options if name.startswith(STEP) and options[name] == "true")
            parameters[_PIPELINE] = _pipeline(options[TACTIC], steps)
        return shlex.join(f"{name}={value}" for name, value in parameters.items())

    def parse_strategy(self, text: str) -> dict[str, str]:
        settings = dict(self.setting(*pair) for pair in read_pairs(text if text != DEFAULT_NAME else "").items())
        if cost := settings.get(_COST):
            settings[_COST] = next((name for name, formula in QI_COSTS.items() if formula == cost), cost)
        if _PIPELINE in settings:
            settings |= _read_pipeline(settings.pop(_PIPELINE))
        return settings

    def _command(self, *arguments: str) -> list[str]:
        return [self.binary, "-smt2", "-nw", *arguments]

    def command(self, strategy: Strategy, proof: bool = False) -> list[str]:
        arguments = shlex.split(strategy.name) if strategy.name != DEFAULT_NAME else []
        return self._command(*arguments, *[_CORES, "-model"] * proof)

    def epilogue(self, command: Sequence[str]) -> bytes:
        return b"(get-unsat-core)\n" if _CORES in command else b""

    def calibration_command(self) -> list[str]:
        return self._command("rlimit=120000")
