"""A problem: a TPTP file with its includes resolved, hashed and measured."""

import codecs
import gzip
import hashlib
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from optimizer.errors import InputError
from optimizer.values import SZS_ANSWERS, Status
from prover_runner.tptp.features import Summary, features, summarise
from prover_runner.tptp.scanner import Include, Scan, scan
from prover_runner.tptp.tokenizer import TptpSyntaxError

MAX_FILE_BYTES = 2**30
MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 10_000
_STATUS_HEADER = re.compile(rb"^%\s*Status\s*:\s*(\w+)", re.MULTILINE)
_HEADER_BYTES = 2**16


@dataclass(frozen=True)
class Problem:
    path: Path
    root: Path  # the prover's working directory and its $TPTP
    digest: str
    features: Mapping[str, float]
    expected: Status | None  # from the `Status` header
    needs_copy: bool  # a prover could not read it, or find its includes, where it lies
    library: str | None
    shuffle: int = 0  # the seed with which it is run shuffled

    def shuffled(self, seed: int) -> "Problem":
        """To all else it is a problem of its own."""
        digest = hashlib.sha256(f"{self.digest} {seed}".encode()).hexdigest()
        return replace(self, digest=digest, shuffle=seed) if seed else self

    @property
    def has_arithmetic(self) -> bool:
        typed = self.features["tff_formulas"] or self.features["thf_formulas"]
        return bool(self.features["arithmetic_occurrences"] or (typed and self.features["numerals"]))


@dataclass(frozen=True)
class _File:
    digest: bytes
    scan: Scan
    expected: Status | None
    plain: bool


def read_problem_text(path: Path) -> tuple[bytes, bool]:
    """A file's text, and whether it is stored just so."""
    packed = path.suffix.lower() == ".gz"
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES} bytes")
        with gzip.open(path) if packed else path.open("rb") as file:
            stored = file.read(MAX_FILE_BYTES if packed else -1)
            if file.read(1):
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_FILE_BYTES} bytes")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    return _normalised(stored, not packed)


def _normalised(stored: bytes, plain: bool) -> tuple[bytes, bool]:
    text = stored.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    bare_returns = b"\r" in text
    plain = plain and not (bare_returns or stored.startswith(codecs.BOM_UTF8))
    return text.replace(b"\r", b"\n") if bare_returns else text, plain


def _read_file(path: Path, content: bytes | None = None) -> _File:
    text, plain = read_problem_text(path) if content is None else _normalised(content, True)
    try:
        statements = scan(text)
    except TptpSyntaxError as error:
        raise InputError(f"{path}: {error}") from error
    header = _STATUS_HEADER.search(text, 0, _HEADER_BYTES)
    expected = SZS_ANSWERS.get(header[1].decode()) if header else None
    return _File(hashlib.sha256(text).digest(), statements, expected, plain)


def _narrowed(own: frozenset[int] | None, outer: frozenset[int] | None) -> frozenset[int] | None:
    return own if outer is None else outer if own is None else own & outer


class ProblemReader:
    """Reads many problems, scanning each include once."""

    def __init__(self, library: str | None = None) -> None:
        """`library` stands in for `$TPTP`."""
        self._library = library or os.environ.get("TPTP")
        self._included = lru_cache(maxsize=1024)(_read_file)
        self._summary = lru_cache(maxsize=4096)(self._summarise)

    def _locate(self, include: Include, including: Path, problem: Path, library: str | None) -> Path:
        """The folder that holds an include: the including file's, `$TPTP`, or the nearest one above the problem."""
        for folder in (including.parent, *([Path(library).absolute()] if library else []), *problem.parents):
            if os.path.isfile(folder / include.name):
                return folder
        raise InputError(f"include {include.name!r} not found; set TPTP to the folder that holds it")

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
        file = _read_file(path, content)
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

        path = scratch / f"{problem.digest}.p"
        path.write_bytes(shuffled_text(pieces(problem.path, None), problem.shuffle))
        return replace(problem, path=path, root=scratch, needs_copy=False)

    def packed(self, problem: Problem) -> dict[str, bytes]:
        """Plain files for one folder, each named by its content and included by that name. Its own is the last."""
        files = {}

        def pack(source: Path) -> str:
            text, _ = read_problem_text(source)
            for include in reversed(self._included(source).scan.includes):
                name = pack(self._locate(include, source, problem.path, problem.library) / include.name)
                text = text[: include.span[0]] + f"'{name}'".encode() + text[include.span[1] :]
            name = hashlib.sha256(text).hexdigest() + (".p" if source == problem.path else ".ax")
            files[name] = text
            return name

        pack(problem.path)
        return files

    def runnable(self, problem: Problem, scratch: Path) -> Problem:
        """The problem where a prover can read it: in place, or else as a plain copy below `scratch`."""
        if not problem.needs_copy:
            return problem
        folder, (*includes, own) = scratch / problem.digest, self.packed(problem).items()
        path = folder / (problem.path.stem if problem.path.suffix.lower() == ".gz" else problem.path.name)
        folder.mkdir(exist_ok=True)
        for name, text in (*includes, (path.name, own[1])):
            (folder / name).write_bytes(text)
        return replace(problem, path=path, root=folder, needs_copy=False)
