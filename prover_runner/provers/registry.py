"""Finding the adapter for a `--prover` argument, and the prover that a `PROVER:` prefix names."""

import shutil
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.provers.e.adapter import EProver
from slicewise.prover_runner.provers.smt.cvc5 import Cvc5
from slicewise.prover_runner.provers.smt.z3 import Z3
from slicewise.prover_runner.provers.vampire.adapter import Vampire

_ADAPTERS: dict[str, Callable[[str], Prover]] = {"vampire": Vampire, "e": EProver, "z3": Z3, "cvc5": Cvc5}
_E_BINARIES = ("eprover", "eprover-ho")  # `--prover` takes these too


def is_described(argument: str) -> bool:
    return argument.lower().endswith(".toml")


def prover_name(argument: str) -> str:
    """Returns the name of the prover that a `--prover` argument stands for. It needs no binary."""
    if is_described(argument):
        from slicewise.prover_runner.provers.described import described_name  # noqa: PLC0415 (loads pydantic)

        return described_name(Path(argument))
    if (name := "e" if argument.lower() in _E_BINARIES else argument.lower()) not in _ADAPTERS:
        raise InputError(f"unknown prover {argument!r}; choose {', '.join(_ADAPTERS)} or a .toml file")
    return name


def offered_provers(arguments: Sequence[str]) -> list[str]:
    """The provers that a server or worker offers: `arguments`, or without any, the built-in ones that are on PATH."""
    return list(arguments) or [name for name in _ADAPTERS if shutil.which(_usual_binary(name, higher_order=False))]


def _usual_binary(argument: str, higher_order: bool) -> str:
    if argument != "e":
        return argument
    return next(filter(shutil.which, _E_BINARIES[::-1] if higher_order else _E_BINARIES), _E_BINARIES[0])


def load_prover(argument: str, binary: str | None = None, higher_order: bool = False) -> Prover:
    """Returns the adapter for a built-in prover's name, or for the path of a TOML file.

    `binary` replaces the usual executable. For `higher_order` problems, E's is `eprover-ho` if that is on PATH.
    """
    if is_described(argument):
        from slicewise.prover_runner.provers.described import DescribedProver  # noqa: PLC0415 (loads pydantic)

        return DescribedProver(Path(argument), binary)
    return _ADAPTERS[prover_name(argument)](binary or _usual_binary(argument.lower(), higher_order))


def split_prefix(text: str, names: Collection[str], what: str) -> tuple[str, str]:
    """Returns the one of `names` that the text is for, and the text without its `PROVER:` prefix.

    With one prover the prefix may be left out. `what` begins the error message.
    """
    prefix, colon, rest = text.partition(":")
    for name in (prefix, prefix.lower(), "e" if prefix in _E_BINARIES else None):
        if colon and name in names:
            return str(name), rest
    if len(names) > 1 or (colon and prefix in _ADAPTERS):
        raise InputError(f"{what} {text}: begin it with its prover: {' or '.join(f'{name}:' for name in names)}")
    return next(iter(names)), text


def by_prover(texts: Iterable[str], names: Collection[str], flag: str) -> dict[str, list[str]]:
    """Sorts the values of a command-line option by their `PROVER:` prefixes."""
    pairs = [split_prefix(text, names, flag) for text in texts]
    return {name: [rest for owner, rest in pairs if owner == name] for name in names}


def one_by_prover(texts: Iterable[str], names: Collection[str], flag: str) -> dict[str, str]:
    """As `by_prover`, for an option with one value for each prover. The last one counts."""
    return {name: own[-1] for name, own in by_prover(texts, names, flag).items() if own}


def load_offered(arguments: Sequence[str], binaries: Sequence[str]) -> list[Prover]:
    """Returns the adapters for a worker's `--prover` and `--binary` options."""
    if binaries and not arguments:
        raise InputError("--binary needs its --prover")
    if not (offered := offered_provers(arguments)):
        raise InputError(f"no prover is on PATH ({', '.join(_ADAPTERS)}); name a --prover")
    named = one_by_prover(binaries, {prover_name(argument) for argument in offered}, "--binary")
    # A campaign on higher-order problems may have chosen E's other binary.
    loaded = (load_prover(a, named.get(prover_name(a)), higher) for a in offered for higher in (False, True))
    return list({prover.key: prover for prover in loaded}.values())
