"""Finding the adapter for a `--prover` argument."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.provers.e.adapter import EProver
from slicewise.prover_runner.provers.vampire.adapter import Vampire


def offered_provers(names: Sequence[str]) -> list[str]:
    """The provers that a server or worker offers: `names`, or without any, the built-in ones that are on PATH."""
    return list(names) or [name for name, binary in (("vampire", "vampire"), ("e", "eprover")) if shutil.which(binary)]


def load_prover(name: str, binary: str | None = None) -> Prover:
    """Returns the adapter for `vampire`, `e` or the path of a TOML file. `binary` replaces the usual executable."""
    if name.lower() == "vampire":
        return Vampire(binary or "vampire")
    if name.lower() in ("e", "eprover"):
        return EProver(binary or "eprover")
    if name.lower().endswith(".toml"):
        from slicewise.prover_runner.provers.described import DescribedProver  # noqa: PLC0415 (loads pydantic)

        return DescribedProver(Path(name), binary)
    raise InputError(f"unknown prover {name!r}; choose vampire, e or a .toml file")
