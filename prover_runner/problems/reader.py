"""Reading problems, and copying them to where a prover can read them."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import SZS_ANSWERS, Conjectures, Status
from slicewise.prover_runner.pins import Pin, stamp_of
from slicewise.prover_runner.problems.files import (
    SMT_SUFFIX,
    find_include,
    is_smtlib,
    is_stream,
    normalised,
    read_problem_text,
    read_stream,
)
from slicewise.prover_runner.problems.languages.smtlib.commands import read_question
from slicewise.prover_runner.problems.languages.smtlib.counts import scan_question
from slicewise.prover_runner.problems.languages.statements import Statement
from slicewise.prover_runner.problems.languages.tptp.features import Summary, features, summarise
from slicewise.prover_runner.problems.languages.tptp.formulas import Formula, read_formulas, with_one_conjecture
from slicewise.prover_runner.problems.languages.tptp.scanner import Include, Scan, scan
from slicewise.prover_runner.problems.languages.tptp.shuffling import shuffled_text
from slicewise.prover_runner.problems.languages.tptp.tokenizer import TptpSyntaxError
from slicewise.prover_runner.problems.problem import Problem

MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 10_000
_STATUS_HEADER = re.compile(rb"^%\s*Status\s*:\s*(\w+)", re.MULTILINE)
_HEADER_BYTES = 2**16


@dataclass(frozen=True)
class _File:
    pin: Pin
    scan: Scan
    expected: Status | None
    plain: bool  # a prover can read it as it is
    is_smtlib: bool = False
    has_datatypes: bool = False


def _read_file(path: Path, content: bytes | None = None, is_include: bool = True) -> _File:
    """The content tells the language. Provers go by the suffix, so a file with the wrong one is copied."""
    stamp = stamp_of(path)
    text, plain = read_problem_text(path) if content is None else normalised(content)
    pin = Pin([path], stamp, hashlib.sha256(text).digest(), lambda: hashlib.sha256(read_problem_text(path)[0]).digest())
    plain &= is_include or is_smtlib(text) == (path.suffix.lower() == SMT_SUFFIX)
    try:
        if is_include or not is_smtlib(text):
            header = _STATUS_HEADER.search(text, 0, _HEADER_BYTES)
            return _File(pin, scan(text), SZS_ANSWERS.get(header[1].decode()) if header else None, plain)
        question = read_question(text)
    except (TptpSyntaxError, InputError) as error:
        raise InputError(f"{path}: {error}") from error
    datatypes = any(b"datatype" in command.name for command in question.commands)
    return _File(pin, scan_question(question), question.expected, plain and question.plain, True, datatypes)


def _own_text(problem: Problem) -> bytes:
    return read_problem_text(problem.path)[0] if problem.text is None else normalised(problem.text)[0]


def _narrowed(own: frozenset[int] | None, outer: frozenset[int] | None) -> frozenset[int] | None:
    return own if outer is None else outer if own is None else own & outer


class ProblemReader:
    """Reads many problems, scanning each include once."""

    def __init__(self, library: str | None = None, conjectures: Conjectures | None = None) -> None:
        """`library` stands in for `$TPTP`. Without `conjectures`, a problem that has several is refused."""
        self._library, self._conjectures = library or os.environ.get("TPTP"), conjectures
        self._included = lru_cache(maxsize=1024)(_read_file)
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

    def _joining(self, path: Path, file: _File, conjectures: float) -> Conjectures | None:
        if conjectures <= 1:
            return None
        if file.is_smtlib:
            raise InputError(f"{path}: has {conjectures} goals (assert-not or assert-synth); join them into one")
        if self._conjectures is None:
            raise InputError(
                f"{path}: has {conjectures} conjectures or questions, and provers disagree on what that means; give "
                "--conjectures all if each must follow (&), or --conjectures any if their disjunction must (|), "
                "as in Sledgehammer's files"
            )
        return self._conjectures

    def read(self, path: Path, content: bytes | None = None) -> Problem:
        """`content` stands in for a file that is not there. A stream is read once, and its content kept."""
        if content is None and is_stream(path):
            path, content = read_stream(path)
        path = Path(os.path.abspath(path))
        if re.search("[\ud800-\udfff]", str(path)):
            raise InputError(f"{path}: its path is not valid UTF-8; rename it")
        file = _read_file(path, content, is_include=False)
        pins, parts = [file.pin], [summarise(file.scan, None)]
        roots, plain = set(), file.plain
        for folder, included, selection in self._walk(file, (path,), None):
            if len(parts) > MAX_INCLUDES:
                raise InputError(f"{path}: more than the limit of {MAX_INCLUDES} includes")
            roots.add(folder)
            pins.append(self._included(included).pin)
            parts.append(self._summary(included, selection))
            plain &= self._included(included).plain
        measured = features(parts)
        if not measured["formulas"]:
            raise InputError(f"{path}: holds no formula")
        joined = self._joining(path, file, measured["conjectures"])
        # Provers read several conjectures as their disjunction, so only the other meaning is another problem.
        digest = hashlib.sha256(b"".join(pin.digest for pin in pins) + b"all" * (joined is Conjectures.ALL))
        return Problem(
            path,
            min(roots, default=path.parent),
            digest.hexdigest(),
            measured,
            file.expected,
            needs_copy=not plain or len(roots) > 1 or joined is not None or content is not None,
            library=self._library,
            text=content,
            joined=joined,
            is_smtlib=file.is_smtlib,
            has_datatypes=file.has_datatypes,
            pins=pins[content is not None :],
        )

    def _formulas(self, problem: Problem) -> list[Formula]:
        """With its includes written in, and one conjecture."""

        def within(source: Path, text: bytes, selection: frozenset[int] | None) -> Iterator[Formula]:
            includes = iter(scan(text).includes)
            for formula in read_formulas(text, selection):
                if formula:
                    yield formula
                    continue
                include = next(includes)
                path = self._locate(include, source, problem.path, problem.library) / include.name
                yield from within(path, read_problem_text(path)[0], _narrowed(include.selection, selection))

        formulas = list(within(problem.path, _own_text(problem), None))
        return with_one_conjecture(formulas, problem.joined) if problem.joined else formulas

    def statements(self, problem: Problem) -> list[Statement]:
        if problem.is_smtlib:
            return read_question(_own_text(problem)).statements()
        return [formula.statement() for formula in self._formulas(problem)]

    def permuted(self, problem: Problem, scratch: Path) -> Problem:
        """A shuffled problem, written out below `scratch` with its includes."""
        if problem.is_smtlib:  # only Vampire reads it, and shuffles by itself
            return self.runnable(problem, scratch)
        path = scratch / f"{problem.digest}.p"
        path.write_bytes(shuffled_text(self._formulas(problem), problem.shuffle))
        return replace(problem, path=path, root=scratch, needs_copy=False, text=None)

    def packed(self, problem: Problem) -> dict[str, bytes]:
        """Plain files for one folder, each named by its content and included by that name. Its own is the last."""
        files = {}

        def pack(source: Path, text: bytes, suffix: str) -> str:
            for include in reversed(scan(text).includes if suffix != SMT_SUFFIX and b"include" in text else ()):
                path = self._locate(include, source, problem.path, problem.library) / include.name
                name = pack(path, read_problem_text(path)[0], ".ax")
                text = text[: include.span[0]] + f"'{name}'".encode() + text[include.span[1] :]
            name = hashlib.sha256(text).hexdigest() + suffix
            files[name] = text
            return name

        text = _own_text(problem)
        if problem.joined:
            text = b"".join(statement.text for statement in self.statements(problem))
        elif problem.is_smtlib and problem.needs_copy and not (question := read_question(text)).plain:
            text = question.text()
        pack(problem.path, text, SMT_SUFFIX if problem.is_smtlib else ".p")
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
        return replace(problem, path=path, root=folder, needs_copy=False, text=None)
