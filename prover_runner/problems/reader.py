"""Reads a problem file: checks its syntax, resolves its includes, and computes its digest and features."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import SZS_ANSWERS, Conjectures, Status
from slicewise.prover_runner.pins import Pin, stamp_of
from slicewise.prover_runner.problems import files
from slicewise.prover_runner.problems.languages.smtlib.commands import read_query
from slicewise.prover_runner.problems.languages.smtlib.counts import scan_query
from slicewise.prover_runner.problems.languages.tptp.features import features, summarise
from slicewise.prover_runner.problems.languages.tptp.scanner import Scan, Selection, scan
from slicewise.prover_runner.problems.problem import Problem

MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 10_000
_STATUS_HEADER = re.compile(rb"^%\s*Status\s*:\s*(\w+)", re.MULTILINE)
_HEADER_BYTES = 2**16  # how far into a file the header is sought


@dataclass(frozen=True)
class _File:
    """One parsed file, without its includes."""

    pin: Pin
    scan: Scan
    expected: Status | None
    runs_as_is: bool  # a prover can read the file as it is stored
    traits: Mapping[str, Any] = field(default_factory=dict)  # as `Query.traits` gives them


def _hash(text: bytes) -> bytes:
    return hashlib.sha256(text).digest()


def _read_file(path: Path, content: bytes | None = None, is_include: bool = True) -> _File:
    """Parses one file. An include is always TPTP; the language of any other file is told from its text."""
    stamp = stamp_of(path)
    text, runs_as_is = files.read_problem_text(path, content)
    pin = Pin([path], stamp, _hash(text), lambda: _hash(files.read_problem_text(path)[0]))
    # Provers choose the language by the suffix, so a problem with the wrong one needs a copy.
    runs_as_is &= is_include or files.is_smtlib(text) == (path.suffix.lower() == files.SMT_SUFFIX)
    try:
        if is_include or not files.is_smtlib(text):
            header = _STATUS_HEADER.search(text, 0, _HEADER_BYTES)
            return _File(pin, scan(text), SZS_ANSWERS.get(header[1].decode()) if header else None, runs_as_is)
        query = read_query(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return _File(pin, scan_query(query), query.expected, runs_as_is and query.runs_as_is, query.traits())


class ProblemReader:
    """Turns files into `Problem`s. Use one reader for a whole set: it parses a shared include only once.

    `library` is a folder to search for includes, by default `$TPTP`. `conjectures` says how to join the conjectures of
    a problem that has several. Without it, such a problem is refused.
    """

    def __init__(self, library: str | None = None, conjectures: Conjectures | None = None) -> None:
        self._library = library or os.environ.get("TPTP")
        self._conjectures = conjectures
        self._included = lru_cache(maxsize=1024)(_read_file)
        self._summary = lru_cache(maxsize=4096)(lambda path, selection: summarise(self._included(path).scan, selection))

    def _locate(self, name: str, including: Path, problem: Path) -> Path:
        """Returns the folder to which an include's name is relative. Override it to restrict the search."""
        return files.find_include(name, including, problem, self._library)

    def _walk(
        self, file: _File, chain: tuple[Path, ...], selection: Selection
    ) -> Iterator[tuple[Path, Path, Selection]]:
        """Yields (folder it was found in, path, selected formulas) for each direct or indirect include of `file`.

        `chain` holds the paths of the including files, from the problem down to `file`.
        """
        for include in file.scan.includes:
            folder = self._locate(include.name, chain[-1], chain[0])
            path = folder / include.name
            if any(outer.exists() and path.samefile(outer) for outer in chain):
                raise InputError(f"{chain[-1]}: include {include.name!r} forms a cycle")
            if len(chain) > MAX_INCLUDE_DEPTH:
                raise InputError(f"{chain[0]}: includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}")
            selected = include.selection_within(selection)
            yield folder, path, selected
            yield from self._walk(self._included(path), (*chain, path), selected)

    def _joining(self, path: Path, file: _File, conjectures: float) -> Conjectures | None:
        """Returns how to join the problem's conjectures, or None if it has at most one."""
        if conjectures <= 1:
            return None
        if file.traits:
            raise InputError(f"{path}: has {conjectures} goals (assert-not or assert-synth); join them into one")
        if self._conjectures is None:
            raise InputError(
                f"{path}: has {conjectures} conjectures or questions, and provers disagree on what that means; give "
                "--conjectures all if each must follow (&), or --conjectures any if their disjunction must (|), "
                "as in Sledgehammer's files"
            )
        return self._conjectures

    def read(self, path: Path, content: bytes | None = None) -> Problem:
        """Returns the problem in a file or a stream. Raises `InputError` if it is malformed or exceeds a limit.

        If `content` is given, it is read in place of the file, and `path` only says where to search for includes.
        """
        if content is None and files.is_stream(path):
            path, content = files.read_stream(path)
        path = Path(os.path.abspath(path))
        if re.search("[\ud800-\udfff]", str(path)):
            raise InputError(f"{path}: its path is not valid UTF-8; rename it")
        own = _read_file(path, content, is_include=False)
        parsed = [own]
        summaries = [summarise(own.scan, None)]
        roots = set()
        for folder, included, selection in self._walk(own, (path,), None):
            if len(parsed) > MAX_INCLUDES:
                raise InputError(f"{path}: more than the limit of {MAX_INCLUDES} includes")
            roots.add(folder)
            parsed.append(self._included(included))
            summaries.append(self._summary(included, selection))
        measured = features(summaries)
        if not measured["formulas"]:
            raise InputError(f"{path}: holds no formula")
        joined = self._joining(path, own, measured["conjectures"])
        pins = [file.pin for file in parsed]
        # Provers read several conjectures as their disjunction, so only their conjunction is a different problem.
        hashed = b"".join(pin.digest for pin in pins) + (b"all" if joined is Conjectures.ALL else b"")
        runs_as_is = all(file.runs_as_is for file in parsed)
        return Problem(
            path,
            min(roots, default=path.parent),
            _hash(hashed).hex(),
            measured,
            own.expected,
            needs_copy=not runs_as_is or len(roots) > 1 or joined is not None or content is not None,
            library=self._library,
            text=content,
            joined=joined,
            **own.traits,
            pins=pins if content is None else pins[1:],
        )
