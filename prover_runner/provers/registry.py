"""Prover adapters."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.provers.e.adapter import EProver
from slicewise.prover_runner.provers.vampire.adapter import Vampire


def offered_provers(names: Sequence[str]) -> list[str]:
    """Those that an operator names, or else those on PATH."""
    return list(names) or [name for name, binary in (("vampire", "vampire"), ("e", "eprover")) if shutil.which(binary)]


def load_prover(name: str, binary: str | None = None) -> Prover:
    """`name` is what `--prover` takes."""
    if name.lower() == "vampire":
        return Vampire(binary or "vampire")
    if name.lower() in ("e", "eprover"):
        return EProver(binary or "eprover")
    if name.lower().endswith(".toml"):
        from slicewise.prover_runner.provers.described import DescribedProver

        return DescribedProver(Path(name), binary)
    raise InputError(f"unknown prover {name!r}; choose vampire, e or a .toml file")
