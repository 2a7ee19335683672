"""Writes a problem in other forms: as statements, as a shuffled file, or as a copy that a prover can read."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from slicewise.prover_runner.problems.files import SMT_SUFFIX, find_include, read_problem_text
from slicewise.prover_runner.problems.languages.smtlib.commands import read_query
from slicewise.prover_runner.problems.languages.smtlib.shuffling import shuffled_query
from slicewise.prover_runner.problems.languages.statements import Statement
from slicewise.prover_runner.problems.languages.tptp.formulas import Formula, read_formulas, with_one_conjecture
from slicewise.prover_runner.problems.languages.tptp.scanner import Selection, scan
from slicewise.prover_runner.problems.languages.tptp.shuffling import shuffled_text
from slicewise.prover_runner.problems.problem import Problem


def _included(problem: Problem, name: str, including: Path) -> tuple[Path, bytes]:
    """Returns the path and the text of one of the problem's includes."""
    path = find_include(name, including, problem.path, problem.library) / name
    return path, read_problem_text(path)[0]


def _formulas(problem: Problem) -> list[Formula]:
    """Returns a TPTP problem's formulas, with the includes expanded and several conjectures joined into one."""

    def expanded(path: Path, text: bytes, selection: Selection) -> Iterator[Formula]:
        includes = iter(scan(text).includes)
        for formula in read_formulas(text, selection):
            if formula:
                yield formula
            else:
                include = next(includes)
                yield from expanded(*_included(problem, include.name, path), include.selection_within(selection))

    formulas = list(expanded(problem.path, read_problem_text(problem.path, problem.text)[0], None))
    return with_one_conjecture(formulas, problem.joined) if problem.joined else formulas


def statements(problem: Problem) -> list[Statement]:
    """Returns the statements of a problem in either language, including those of its includes."""
    if problem.is_smtlib:
        return read_query(read_problem_text(problem.path, problem.text)[0]).statements()
    return [formula.statement() for formula in _formulas(problem)]


def shuffled(problem: Problem) -> bytes:
    """Returns the problem as one text, shuffled with the seed `problem.shuffle`."""
    if problem.is_smtlib:
        return shuffled_query(read_query(read_problem_text(problem.path, problem.text)[0]), problem.shuffle).text()
    return shuffled_text(_formulas(problem), problem.shuffle)


def permuted(problem: Problem, scratch: Path) -> Problem:
    """Writes the `shuffled` problem to a file in `scratch`, and returns that copy."""
    path = scratch / (problem.digest + (SMT_SUFFIX if problem.is_smtlib else ".p"))
    path.write_bytes(shuffled(problem))
    return replace(problem, path=path, root=scratch, needs_copy=False, text=None)


def packed(problem: Problem) -> dict[str, bytes]:
    """Returns the problem and its includes as files for one folder, by name. The problem's own file comes last.

    Each file is named after the hash of its text, and the include statements are rewritten to use those names.
    """
    files = {}

    def pack(path: Path, text: bytes, suffix: str) -> str:
        includes = scan(text).includes if suffix != SMT_SUFFIX and b"include" in text else ()
        for include in reversed(includes):  # from the end, so that the earlier spans stay valid
            name = pack(*_included(problem, include.name, path), ".ax")
            text = text[: include.span[0]] + f"'{name}'".encode() + text[include.span[1] :]
        name = hashlib.sha256(text).hexdigest() + suffix
        files[name] = text
        return name

    text = read_problem_text(problem.path, problem.text)[0]
    if problem.joined:
        text = b"".join(statement.text for statement in statements(problem))
    elif problem.is_smtlib and problem.needs_copy and not (query := read_query(text)).runs_as_is:
        text = query.text()
    pack(problem.path, text, SMT_SUFFIX if problem.is_smtlib else ".p")
    return files


def runnable(problem: Problem, scratch: Path) -> Problem:
    """Returns the problem itself if a prover can read it in place, and otherwise a copy written below `scratch`."""
    if not problem.needs_copy:
        return problem
    *includes, (own_name, own_text) = packed(problem).items()
    path = scratch / problem.digest / (problem.path.name.partition(".")[0] + Path(own_name).suffix)
    path.parent.mkdir(exist_ok=True)
    for name, text in (*includes, (path.name, own_text)):
        (path.parent / name).write_bytes(text)
    return replace(problem, path=path, root=path.parent, needs_copy=False, text=None)
