"""Reading problems, and copying them to where a prover can read them."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from optimizer.errors import InputError
from optimizer.values import SZS_ANSWERS, Status
from prover_runner.problem import Problem
from prover_runner.problem_files import SMT_SUFFIX, find_include, is_smtlib, normalised, read_problem_text
from prover_runner.smtlib import scan_smtlib
from prover_runner.tptp.features import Summary, features, summarise
from prover_runner.tptp.scanner import Include, Scan, scan
from prover_runner.tptp.tokenizer import TptpSyntaxError

MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 10_000
_STATUS_HEADER = re.compile(rb"^%\s*Status\s*:\s*(\w+)", re.MULTILINE)
_HEADER_BYTES = 2**16


@dataclass(frozen=True)
class _File:
    digest: bytes
    scan: Scan
    expected: Status | None
    plain: bool


def _parse(path: Path, text: bytes, plain: bool) -> _File:
    try:
        statements = scan(text)
    except TptpSyntaxError as error:
        raise InputError(f"{path}: {error}") from error
    header = _STATUS_HEADER.search(text, 0, _HEADER_BYTES)
    expected = SZS_ANSWERS.get(header[1].decode()) if header else None
    return _File(hashlib.sha256(text).digest(), statements, expected, plain)


def _read_include(path: Path) -> _File:
    return _parse(path, *read_problem_text(path))


def _read_own(path: Path, content: bytes | None) -> _File:
    """The content tells the language. Provers go by the suffix, so a file with the wrong one is copied."""
    text, plain = read_problem_text(path) if content is None else normalised(content)
    plain &= is_smtlib(text) == (path.suffix.lower() == SMT_SUFFIX)
    if not is_smtlib(text):
        return _parse(path, text, plain)
    try:
        return _File(hashlib.sha256(text).digest(), *scan_smtlib(text), plain)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _narrowed(own: frozenset[int] | None, outer: frozenset[int] | None) -> frozenset[int] | None:
    return own if outer is None else outer if own is None else own & outer


class ProblemReader:
    """Reads many problems, scanning each include once."""

    def __init__(self, library: str | None = None) -> None:
        """`library` stands in for `$TPTP`."""
        self._library = library or os.environ.get("TPTP")
        self._included = lru_cache(maxsize=1024)(_read_include)
        self._summary = lru_cache(maxsize=4096)(self._summarise)

    def _locate(self, include: Include, including: Path, problem: Path, library: str | None) -> Path:
        return find_include(include.name, including, problem, library)

    def _summarise(self, path: Path, selection: frozenset[int] | None) -> Summary:
        return summarise(self._included(path).scan, selection)

    def _walk(
        self, file: _File, chain: tuple[Path, ...], selection: frozenset[int] | None
    ) -> Iterator[tuple[Path, Path, frozenset[int] | None]]:
        """Every file below the last of `chain`, as (folder it was found in, path, selected formulas)."""
        for include in file.scan.includes:
            folder = self._locate(include, chain[-1], chain[0], self._library)
            path = folder / include.name
            if any(outer.exists() and path.samefile(outer) for outer in chain):
                raise InputError(f"{chain[-1]}: include {include.name!r} forms a cycle")
            if len(chain) > MAX_INCLUDE_DEPTH:
                raise InputError(f"{chain[0]}: includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}")
            wanted = _narrowed(include.selection, selection)
            yield folder, path, wanted
            yield from self._walk(self._included(path), (*chain, path), wanted)

    def read(self, path: Path, content: bytes | None = None) -> Problem:
        """`content` stands in for a file that is not there."""
        path = Path(os.path.abspath(path))
        if re.search("[\ud800-\udfff]", str(path)):
            raise InputError(f"{path}: its path is not valid UTF-8; rename it")
        file = _read_own(path, content)
        digest, parts = hashlib.sha256(file.digest), [summarise(file.scan, None)]
        roots, plain = set(), file.plain
        for folder, included, selection in self._walk(file, (path,), None):
            if len(parts) > MAX_INCLUDES:
                raise InputError(f"{path}: more than the limit of {MAX_INCLUDES} includes")
            roots.add(folder)
            digest.update(self._included(included).digest)
            parts.append(self._summary(included, selection))
            plain &= self._included(included).plain
        measured = features(parts)
        if not measured["formulas"]:
            raise InputError(f"{path}: holds no formula")
        if measured["conjectures"] > 1:
            raise InputError(
                f"{path}: has {measured['conjectures']} conjectures, and provers disagree on what that means; "
                "join them with & or make a file for each"
            )
        root = min(roots, default=path.parent)
        return Problem(
            path, root, digest.hexdigest(), measured, file.expected, not plain or len(roots) > 1, self._library
        )

    def permuted(self, problem: Problem, scratch: Path) -> Problem:
        """A shuffled problem, written out below `scratch` with its includes."""
        from prover_runner.tptp.shuffling import shuffled_text

        def pieces(source: Path, selection: frozenset[int] | None) -> Iterator[tuple[bytes, frozenset[int] | None]]:
            """Includes first, as a file's own declarations may use their types."""
            for include in self._included(source).scan.includes:
                included = self._locate(include, source, problem.path, problem.library) / include.name
                yield from pieces(included, _narrowed(include.selection, selection))
            yield read_problem_text(source)[0], selection

        if is_smtlib(read_problem_text(problem.path)[0]):  # only Vampire reads it, and shuffles by itself
            return self.runnable(problem, scratch)
        path = scratch / f"{problem.digest}.p"
        path.write_bytes(shuffled_text(pieces(problem.path, None), problem.shuffle))
        return replace(problem, path=path, root=scratch, needs_copy=False)

    def packed(self, problem: Problem) -> dict[str, bytes]:
        """Plain files for one folder, each named by its content and included by that name. Its own is the last."""
        files = {}

        def pack(source: Path) -> str:
            text, _ = read_problem_text(source)
            for include in reversed(() if is_smtlib(text) else self._included(source).scan.includes):
                name = pack(self._locate(include, source, problem.path, problem.library) / include.name)
                text = text[: include.span[0]] + f"'{name}'".encode() + text[include.span[1] :]
            name = hashlib.sha256(text).hexdigest() + (
                SMT_SUFFIX if is_smtlib(text) else ".p" if source == problem.path else ".ax"
            )
            files[name] = text
            return name

        pack(problem.path)
        return files

    def runnable(self, problem: Problem, scratch: Path) -> Problem:
        """The problem where a prover can read it: in place, or else as a plain copy below `scratch`."""
        if not problem.needs_copy:
            return problem
        folder, (*includes, own) = scratch / problem.digest, self.packed(problem).items()
        path = folder / (problem.path.name.partition(".")[0] + Path(own[0]).suffix)
        folder.mkdir(exist_ok=True)
        for name, text in (*includes, (path.name, own[1])):
            (folder / name).write_bytes(text)
        return replace(problem, path=path, root=folder, needs_copy=False)
