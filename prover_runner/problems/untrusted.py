"""Checks on uploaded problems, which must not make a prover read other files or change its options."""

import os
import re
from pathlib import Path, PurePosixPath

import numpy as np

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Conjectures
from slicewise.prover_runner.problems.files import is_smtlib
from slicewise.prover_runner.problems.languages.smtlib.commands import read_query, tokens_in
from slicewise.prover_runner.problems.languages.tptp.scanner import scan
from slicewise.prover_runner.problems.languages.tptp.tokenizer import Token, tokenize
from slicewise.prover_runner.problems.reader import ProblemReader

_QUOTED = re.compile(rb"'(?:[^'\\\n\0]|\\['\\])*'|\"(?:[^\"\\\n\0]|\\[\"\\])*\"")
_SMT_COMMAND = re.compile(rb"(assert|declare|define)[a-z-]*|set-(logic|info|option)")
_SMT_OPTION = re.compile(
    rb":(produce-[a-z-]+|global-decl[a-z]+|random[_-]seed|incremental|interactive-mode|auto[_-]config|type[_-]check"
    rb"|rlimit|timeout|model|(model|smt|pi|nnf|nlsat|rewriter|pp)[._](?!.*(dump|log|proof|thread|trace))[\w.-]+)",
    re.IGNORECASE,
)


class UnsafeError(InputError):
    """The input could escape the upload or set prover options, so the whole upload is refused."""


def check_relative(name: str) -> None:
    """Raises `UnsafeError` unless `name` is a relative path without `..`, backslashes or unprintable characters."""
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts or re.search(r"[\x00-\x1f\\\ud800-\udfff]", name):
        raise UnsafeError(f"{name!r}: a path must be relative, without .. or a backslash")


def _screen_smtlib(text: bytes) -> None:
    """z3 and cvc5 have commands and options that read and write files. They are given only the query's commands."""
    if any(token.endswith(b"#") or (token[:1] == b"|" and b"\\" in token) for token in tokens_in(text)):
        raise UnsafeError(
            "z3 reads #| as a comment and a backslash in |...| as an escape, so an upload may have neither"
        )
    for name, terms, _ in read_query(text).commands:
        if not _SMT_COMMAND.fullmatch(name):
            raise UnsafeError(f"an upload may not have the command {name.decode(errors='replace')}")
        option = terms[0] if terms and isinstance(terms[0], bytes) else b""
        if name == b"set-option" and not _SMT_OPTION.fullmatch(option):
            raise UnsafeError(f"an upload may not set the option {option.decode(errors='replace')}")


def screen(text: bytes) -> None:
    """Raises `UnsafeError` if a file includes an absolute path, or may set an option that touches files.

    It also refuses text that a prover might tokenize differently from Slicewise, as that could hide such a statement.
    """
    if is_smtlib(text):
        _screen_smtlib(text)
        return
    tokens = tokenize(text, hash_comments=False)
    statements = scan(text)
    if statements.directives:
        raise UnsafeError("a vampire(...) statement sets options, which an upload may not")
    first_bytes = np.frombuffer(text, np.uint8)[tokens.start[tokens.kind != Token.END]]
    if (first_bytes == ord("#")).any():
        raise UnsafeError("E takes # for a comment, so an upload may have it only in comments and quotes")
    quote_starts = tokens.start[:-1][np.isin(first_bytes, list(b"'\""))]
    if not all(_QUOTED.match(text, start) for start in quote_starts.tolist()):
        raise UnsafeError("a quoted name must end on its line, and may escape only its quote and the backslash")
    for include in statements.includes:
        if os.path.isabs(include.name):
            raise UnsafeError(f"include {include.name!r}: the path must be relative")


class ConfinedReader(ProblemReader):
    """A reader that finds includes only below `root`, which must hold no links. With None it allows no includes."""

    def __init__(self, root: Path | None) -> None:
        # Several conjectures are accepted here. The campaign that uses the problem decides what they mean.
        super().__init__(str(root) if root else None, Conjectures.ANY)
        self._root = root

    def _locate(self, name: str, including: Path, problem: Path) -> Path:
        root = self._root
        parts = PurePosixPath(name).parts
        climbs = parts.count("..")  # allowed only at the start of the name, and only as far as the root
        depth = len(Path(os.path.normpath(including.parent)).parts) - len(root.parts) if root else 0
        if os.path.isabs(name) or climbs > depth or ".." in parts[climbs:]:
            raise UnsafeError(f"include {name!r} leads out of the uploaded files")
        if root:
            # The order of `find_include`, with the root, `above[-1]`, as the library.
            above = [folder for folder in problem.parents if folder.is_relative_to(root) and not climbs]
            for folder in (including.parent, *above[-1:], *above):
                if os.path.isfile(folder / name):
                    return folder
        raise InputError(f"include {name!r} is not among the uploaded files")
