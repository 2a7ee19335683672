"""A quick look that is enough to run an ordinary problem, without loading the compiled reader."""

import os
import re
from pathlib import Path

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.problems.files import SMT_SUFFIX, find_include, is_smtlib, normalised, read_problem_text
from slicewise.prover_runner.problems.problem import Problem

_COMMENT_LINE = re.compile(rb"\n%[^\n]*")
_INCLUDE = re.compile(rb"\ninclude\('([\w/+^=.-]+)'\)\.")
_FORMULA = re.compile(rb"\n(?:cnf|fof|tff|thf)\(")


def _glance(path: Path, content: bytes | None, library: str | None) -> Problem | None:
    files, roots, goals = [path], set(), 0
    for file in files:
        text, plain = normalised(content) if content is not None and file is path else read_problem_text(file)
        text = _COMMENT_LINE.sub(b"", b"\n" + text)
        names = [name.decode() for name in _INCLUDE.findall(text)]
        goals += text.count(b"conjecture") - text.count(b"negated_conjecture") + text.count(b"question")
        ordinary = plain and not is_smtlib(text) and b"/*" not in text and text.count(b"include") == len(names)
        cyclic = len(set(map(os.path.realpath, files))) < len(files)
        if not (ordinary and _FORMULA.search(text)) or goals > 1 or cyclic:
            return None
        for name in names:
            roots.add(folder := find_include(name, file, path, library))
            files.append(folder / name)
    root = min(roots, default=path.parent)
    return Problem(path, root, "", {}, None, False, library, text=content) if len(roots) < 2 else None


def glance(path: Path, content: bytes | None = None) -> Problem | None:
    """A problem without digest or features. None wherever there is doubt, which the full reader then settles.

    `content` is that of a stream, which `read_stream` has named `path`.
    """
    try:
        unusual = path.suffix.lower() == SMT_SUFFIX or (content is None and not path.is_file())
        return None if unusual else _glance(Path(os.path.abspath(path)), content, os.environ.get("TPTP"))
    except InputError:
        return None
