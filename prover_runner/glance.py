"""A quick look that is enough to run an ordinary problem, without loading the compiled reader."""

import os
import re
from pathlib import Path

from optimizer.errors import InputError
from prover_runner.problem import Problem
from prover_runner.problem_files import SMT_SUFFIX, find_include, read_problem_text

_COMMENT_LINE = re.compile(rb"\n%[^\n]*")
_INCLUDE = re.compile(rb"\ninclude\('([\w/+^=.-]+)'\)\.")
_FORMULA = re.compile(rb"\n(?:cnf|fof|tff|thf)\(")


def _glance(path: Path, library: str | None) -> Problem | None:
    files, roots, conjectures = [path], set(), 0
    for file in files:
        text, plain = read_problem_text(file)
        text = _COMMENT_LINE.sub(b"", b"\n" + text)
        names = [name.decode() for name in _INCLUDE.findall(text)]
        conjectures += text.count(b"conjecture") - text.count(b"negated_conjecture")
        ordinary = plain and b"/*" not in text and text.count(b"include") == len(names)
        if (
            not (ordinary and _FORMULA.search(text))
            or conjectures > 1
            or len(set(map(os.path.realpath, files))) < len(files)
        ):
            return None
        for name in names:
            roots.add(folder := find_include(name, file, path, library))
            files.append(folder / name)
    return Problem(path, min(roots, default=path.parent), "", {}, None, False, library) if len(roots) < 2 else None


def glance(path: Path, library: str | None) -> Problem | None:
    """A problem without digest or features. None wherever there is doubt, which the full reader then settles."""
    try:
        unusual = path.suffix.lower() == SMT_SUFFIX or not path.is_file()
        return None if unusual else _glance(Path(os.path.abspath(path)), library or os.environ.get("TPTP"))
    except InputError:
        return None
