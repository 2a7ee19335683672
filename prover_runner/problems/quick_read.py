"""Reads only what `prove` needs to run a static schedule, which saves loading Numba for the full reader.

It finds the includes of an ordinary TPTP problem with regular expressions, and the query of an SMT-LIB script.
"""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.pins import Stamp, stamp_of
from slicewise.prover_runner.problems.files import SMT_SUFFIX, find_include, is_smtlib, read_problem_text
from slicewise.prover_runner.problems.languages.smtlib.commands import GOAL_COMMANDS, read_query
from slicewise.prover_runner.problems.problem import Problem

_COMMENT_LINE = re.compile(rb"\n%[^\n]*")
_INCLUDE = re.compile(rb"\ninclude\('([\w/+^=.-]+)'\)\.")
_FORMULA = re.compile(rb"\n(?:cnf|fof|tff|thf)\(")


def _read_smtlib(path: Path, text: bytes, runs_as_is: bool) -> Problem | None:
    query = read_query(text)
    names = [command.name for command in query.commands]
    if b"assert" not in names or sum(name in GOAL_COMMANDS for name in names) > 1:
        return None
    runs_as_is &= query.runs_as_is and path.suffix.lower() == SMT_SUFFIX
    return Problem(path, path.parent, text=None if runs_as_is else query.text(), **query.traits())


class _Skimmed(NamedTuple):
    includes: list[str]
    conjectures: int  # an upper bound, since the words may also occur in names


def _skim(text: bytes, runs_as_is: bool) -> _Skimmed | None:
    """Returns None for a file that is not ordinary TPTP."""
    text = _COMMENT_LINE.sub(b"", b"\n" + text) if b"%" in text else b"\n" + text
    includes, conjectures = text.count(b"include"), text.count(b"conjecture")
    names = [name.decode() for name in _INCLUDE.findall(text)] if includes else []
    has_block_comment = b"*" in text and b"/*" in text  # a search for one byte is much quicker
    if not runs_as_is or is_smtlib(text) or has_block_comment or includes != len(names) or not _FORMULA.search(text):
        return None
    negated = text.count(b"negated_conjecture") if conjectures else 0
    return _Skimmed(names, conjectures - negated + text.count(b"question"))


@lru_cache(maxsize=4096)
def _skim_include(path: Path, stamp: Stamp) -> _Skimmed | None:
    return _skim(*read_problem_text(path))


def _read_if_ordinary(path: Path, content: bytes | None, library: str | None) -> Problem | None:
    text, runs_as_is = read_problem_text(path, content)
    if is_smtlib(text):
        return _read_smtlib(path, text, runs_as_is and content is None)
    files = [path]  # grows as includes are found
    stamps, roots, conjectures = set(), set(), 0
    for file in files:
        stamp = stamp_of(file)
        skimmed = (
            _skim(text, runs_as_is and path.suffix.lower() != SMT_SUFFIX)
            if file is path
            else _skim_include(file, stamp)
        )
        if not skimmed or stamp in stamps:  # a file that comes twice may be part of a cycle
            return None
        stamps.add(stamp)
        conjectures += skimmed.conjectures
        for name in skimmed.includes:
            roots.add(folder := find_include(name, file, path, library))
            files.append(folder / name)
    is_ordinary = len(roots) < 2 and conjectures < 2
    return Problem(path, min(roots, default=path.parent), library=library, text=content) if is_ordinary else None


def quick_read(path: Path, content: bytes | None = None) -> Problem | None:
    """Returns the problem without a digest or features, or None if it needs the full `ProblemReader`.

    The reader is needed for a TPTP problem that may need a copy, and for anything that the patterns could misread, such
    as a block comment or an include with a selection. For a stream, pass what `read_stream` returned.
    """
    try:
        unusual = content is None and not path.is_file()
        return None if unusual else _read_if_ordinary(Path(os.path.abspath(path)), content, os.environ.get("TPTP"))
    except InputError:
        return None
