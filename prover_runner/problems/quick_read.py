"""Reads only what `prove` needs to run a static schedule, which saves loading Numba for the full reader.

It finds the includes of an ordinary TPTP problem with regular expressions, and the query of an SMT-LIB script.
"""

import os
import re
from pathlib import Path

from slicewise.optimizer.errors import InputError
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


def _read_if_ordinary(path: Path, content: bytes | None, library: str | None) -> Problem | None:
    files = [path]  # grows as includes are found
    roots = set()
    conjectures = 0  # an upper bound, since the words may also occur in names
    for file in files:
        text, runs_as_is = read_problem_text(file, content if file is path else None)
        if file is path and is_smtlib(text):
            return _read_smtlib(path, text, runs_as_is and content is None)
        text = _COMMENT_LINE.sub(b"", b"\n" + text)
        names = [name.decode() for name in _INCLUDE.findall(text)]
        conjectures += text.count(b"conjecture") - text.count(b"negated_conjecture") + text.count(b"question")
        runs_as_is &= path.suffix.lower() != SMT_SUFFIX
        ordinary = runs_as_is and not is_smtlib(text) and b"/*" not in text and text.count(b"include") == len(names)
        repeated = len(set(map(os.path.realpath, files))) < len(files)  # perhaps an include cycle
        if not (ordinary and _FORMULA.search(text)) or conjectures > 1 or repeated:
            return None
        for name in names:
            roots.add(folder := find_include(name, file, path, library))
            files.append(folder / name)
    return Problem(path, min(roots, default=path.parent), library=library, text=content) if len(roots) < 2 else None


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
