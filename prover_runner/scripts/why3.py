"""The section of `why3.conf` that makes an exported script a prover for Why3."""

import re
from collections.abc import Collection
from pathlib import Path

from slicewise.optimizer.errors import InputError


def driver_for(provers: Collection[str], is_smtlib: bool) -> str:
    """Names one of Why3's own drivers. Those for z3 write symbols that other solvers lack."""
    return "cvc4_17" if is_smtlib else "vampire" if set(provers) == {"vampire"} else "eprover"


def _quoted(text: str) -> str:
    """As both why3.conf and the command in it quote a word."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def prover_section(campaign: str, budget: float, script: Path, driver: str) -> str:
    """Returns the prover `slicewise-CAMPAIGN`. It has no shortcut, which Why3 would refuse in an `--extra-config`."""
    if not str(script).isprintable():
        raise InputError(f"{str(script)!r}: Why3 cannot take this path; keep the database in another folder")
    keys = {
        "name": f"slicewise-{re.sub('[^A-Za-z0-9_-]', '_', campaign)}",
        "version": f"{budget:g}",
        "command": f"sh {_quoted(str(script).replace('%', '%%'))} --no-proof %f",
        "driver": driver,
    }
    return "\n[prover]\n" + "".join(f"{key} = {_quoted(text)}\n" for key, text in keys.items())
