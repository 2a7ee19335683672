"""Problems from clients that are not trusted. They must not make a prover read a path or change its options."""

import os
import re
from pathlib import Path, PurePosixPath

import numpy as np

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Conjectures
from slicewise.prover_runner.problems.files import is_smtlib
from slicewise.prover_runner.problems.languages.tptp.scanner import Include, scan
from slicewise.prover_runner.problems.languages.tptp.tokenizer import Token, tokenize
from slicewise.prover_runner.problems.reader import ProblemReader

_QUOTED = re.compile(rb"'(?:[^'\\\n\0]|\\['\\])*'|\"(?:[^\"\\\n\0]|\\[\"\\])*\"")


class UnsafeError(InputError):
    """More than a mistake in one problem."""


def check_relative(name: str) -> None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts or re.search(r"[\x00-\x1f\\\ud800-\udfff]", name):
        raise UnsafeError(f"{name!r}: a path must be relative, without .. or a backslash")


def screen(text: bytes) -> None:
    """Also refuses what a prover might split into other statements than Slicewise does."""
    if is_smtlib(text):  # Vampire takes no paths or options from it, and it can never be an include
        return
    tokens, statements = tokenize(text, hash_comments=False), scan(text)
    if statements.directives:
        raise UnsafeError("a vampire(...) statement sets options, which an upload may not")
    first_bytes = np.frombuffer(text, np.uint8)[tokens.start[tokens.kind != Token.END]]
    if (first_bytes == ord("#")).any():
        raise UnsafeError("E takes # for a comment, so an upload may have it only in comments and quotes")
    if not all(_QUOTED.match(text, start) for start in tokens.start[:-1][np.isin(first_bytes, list(b"'\""))].tolist()):
        raise UnsafeError("a quoted name must end on its line, and may escape only its quote and the backslash")
    for include in statements.includes:
        if os.path.isabs(include.name):
            raise UnsafeError(f"include {include.name!r}: the path must be relative")


class ConfinedReader(ProblemReader):
    """Finds includes below one folder only, which holds no links; or none at all."""

    def __init__(self, root: Path | None) -> None:
        super().__init__(str(root) if root else None, Conjectures.ANY)  # a campaign says which are meant
        self._root = root

    def _locate(self, include: Include, including: Path, problem: Path, library: str | None) -> Path:
        name, root = PurePosixPath(include.name), self._root
        climbs = name.parts.count("..")
        depth = len(Path(os.path.normpath(including.parent)).parts) - len(root.parts) if root else 0
        if name.is_absolute() or climbs > depth or ".." in name.parts[climbs:]:
            raise UnsafeError(f"include {include.name!r} leads out of the uploaded files")
        above = [folder for folder in problem.parents if root and folder.is_relative_to(root) and not climbs]
        for folder in (including.parent, *above[-1:], *above) if root else ():
            if os.path.isfile(folder / include.name):
                return folder
        raise InputError(f"include {include.name!r} is not among the uploaded files")
