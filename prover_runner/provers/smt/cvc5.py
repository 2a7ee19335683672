"""The adapter for cvc5. `Prover` and `SmtSolver` document each method."""

import re
import shlex
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Option
from slicewise.optimizer.values import Strategy
from slicewise.prover_runner.provers.option_table import split_words
from slicewise.prover_runner.provers.smt.cvc5_options import TABLE
from slicewise.prover_runner.provers.smt.solver import DEFAULT_NAME, SmtSolver


class Cvc5(SmtSolver):
    name = "cvc5"
    where_to_get = "On Debian: apt-get install cvc5"
    table = TABLE

    def _fit(self, options: Sequence[Option]) -> Iterable[Option]:
        """Sets every value in one script. cvc5 replies to each, with `success` if it has the option and the value."""
        settings = [(option.name, value) for option in options for value in option.values[1:]]
        with tempfile.NamedTemporaryFile("w", suffix=".smt2") as script:
            script.writelines(f'(set-option :{name} {value})(echo "next")\n' for name, value in settings)
            script.flush()
            replies = re.split(r'"?next"?\n(?:success\n)?', self.probe("--print-success", script.name))
        known = {setting for setting, reply in zip(settings, replies, strict=False) if reply.strip() == "success"}
        for option in options:
            if values := [value for value in option.values if (option.name, value) in known]:
                yield replace(option, values=(option.values[0], *values))

    def _arguments(self, options: Mapping[str, str]) -> str:
        forms = {"true": "--{}", "false": "--no-{}"}
        return shlex.join(forms.get(value, "--{}={}").format(name, value) for name, value in options.items())

    def parse_strategy(self, text: str) -> dict[str, str]:
        """Reads cvc5's long options, or `NAME=VALUE` pairs."""
        settings = []
        for word in split_words(text) if text != DEFAULT_NAME else ():
            name, equals, value = word.removeprefix("--").partition("=")
            if not equals and not word.startswith("--"):
                raise InputError(f"expected cvc5's options, such as --enum-inst, or NAME=VALUE pairs: {text!r}")
            switch = (name.removeprefix("no-"), "false" if name.startswith("no-") else "true")
            settings.append(self.setting(name, value) if equals else switch)
        return dict(settings)

    def _command(self, *arguments: str) -> list[str]:
        return [self.binary, "--lang=smt2", "--quiet", *arguments]

    def command(self, strategy: Strategy, proof: bool = False) -> list[str]:
        arguments = shlex.split(strategy.name) if strategy.name != DEFAULT_NAME else []
        return self._command(*arguments, *["--dump-unsat-cores", "--dump-models"] * proof)

    def calibration_command(self) -> list[str]:
        return self._command("--rlimit-per=18000")
