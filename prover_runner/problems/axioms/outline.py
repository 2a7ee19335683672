"""A whole problem as it is read for cutting, and the smaller problems that are cut from it."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.relevance.formulas import Formulas, Part
from slicewise.prover_runner.pins import Stamp, stamp_of, while_unchanged
from slicewise.prover_runner.problems import rewriting
from slicewise.prover_runner.problems.axioms.sheets import Sheet, name_word
from slicewise.prover_runner.problems.axioms.smtlib_sheet import SmtlibSheet
from slicewise.prover_runner.problems.axioms.tptp_sheet import TptpSheet
from slicewise.prover_runner.problems.files import find_include, read_problem_text
from slicewise.prover_runner.problems.languages.statements import LABEL
from slicewise.prover_runner.problems.languages.tptp.scanner import Selection
from slicewise.prover_runner.problems.problem import Problem

_RECENT = 2 * (os.cpu_count() or 1)
Stretch = tuple[Path, Sheet, Ints]  # some rows of a file


def _sheet(path: Path, text: bytes, kind: type[SmtlibSheet | TptpSheet] = TptpSheet) -> Sheet:
    try:
        return kind(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


@lru_cache(maxsize=1024)
def _included(path: Path, stamp: Stamp) -> Sheet:
    return _sheet(path, read_problem_text(path)[0])


def _stretches(problem: Problem, path: Path, sheet: Sheet, selection: Selection) -> Iterator[Stretch]:
    """Yields the rows in the order in which a prover reads them."""
    done = 0
    for before, include in sheet.includes:
        if before > done:
            yield path, sheet, sheet.selected(np.arange(done, before), selection)
        inner = find_include(include.name, path, problem.path, problem.library) / include.name
        yield from _stretches(problem, inner, _included(inner, stamp_of(inner)), include.selection_within(selection))
        done = before
    yield path, sheet, sheet.selected(np.arange(done, len(sheet.formulas.part)), selection)


def _own_sheet(problem: Problem) -> Sheet:
    if problem.joined:
        return TptpSheet(b"".join(statement.text for statement in rewriting.statements(problem)))
    text = read_problem_text(problem.path, problem.text)[0]
    return _sheet(problem.path, text, SmtlibSheet if problem.is_smtlib else TptpSheet)


def _joined(stretches: Sequence[Stretch]) -> Formulas:
    sheets = list(dict.fromkeys(sheet for _, sheet, _ in stretches))
    sizes = np.cumsum([0, *(len(sheet.formulas.terms) for sheet in sheets)]).tolist()
    shifts = dict(zip(sheets, sizes, strict=False))
    columns = [np.concatenate([sheet.formulas[column][rows] for _, sheet, rows in stretches]) for column in range(5)]
    shift = np.repeat([shifts[sheet] for _, sheet, _ in stretches], [len(rows) for *_, rows in stretches])
    formulas = Formulas._make([*columns, np.concatenate([sheet.formulas.terms for sheet in sheets])])
    return formulas._replace(first=formulas.first + shift, last=formulas.last + shift)


@njit(cache=True, nogil=True)
def _keep_definitions(formulas: Formulas, is_kept: NDArray[np.bool_], symbols: Ints, definers: Ints) -> None:
    """Also keeps each row that introduces a symbol of a kept one. `definers` are in the order of their `symbols`."""
    waiting = list(np.flatnonzero(is_kept))
    while waiting:
        row = waiting.pop()
        for term in formulas.terms[formulas.first[row] : formulas.last[row]]:
            place = np.searchsorted(symbols, term) if term & 1 else len(symbols)
            while place < len(symbols) and symbols[place] == term:
                if not is_kept[definers[place]]:
                    is_kept[definers[place]] = True
                    waiting.append(definers[place])
                place += 1


class Outline:
    """The `formulas` of a problem that a reader has accepted. A shared include is read once while it is unchanged.

    Axioms are given by their numbers, which are their places in `axioms`.
    """

    def __init__(self, problem: Problem) -> None:
        def read() -> list[Stretch]:
            return list(_stretches(problem, problem.path, _own_sheet(problem), None))

        self._problem = problem
        self._stretches = stretches = while_unchanged(problem.pins, read)
        self._stretch_of = np.repeat(np.arange(len(stretches)), [len(rows) for *_, rows in stretches])
        self._own_rows = np.concatenate([rows for *_, rows in stretches])
        self.formulas = _joined(stretches)
        self.axioms = self.formulas.axioms()
        self.has_goal = bool((self.formulas.part == Part.GOAL).any())

    @cached_property
    def _definers(self) -> tuple[Ints, Ints]:
        rows = np.flatnonzero(self.formulas.defines)
        rows = rows[np.argsort(self.formulas.defines[rows])]
        return self.formulas.defines[rows], rows

    def _rows(self, numbers: Sequence[int]) -> Ints:
        is_kept = self.formulas.part < Part.AXIOM
        is_kept[self.axioms[list(numbers)]] = True
        if len(self._definers[0]):
            _keep_definitions(self.formulas, is_kept, *self._definers)
        return np.flatnonzero(is_kept)

    def cut(self, numbers: Sequence[int] | None, labelled: bool = False) -> Problem:
        """Returns the problem with only these axioms, or with all. If `labelled`, each has its number for a name."""
        rows = np.arange(len(self._own_rows)) if numbers is None else self._rows(numbers)
        labels = [b""] * len(rows)
        for place in np.flatnonzero(self.formulas.part[rows] == Part.AXIOM) if labelled else ():
            labels[place] = LABEL % np.searchsorted(self.axioms, rows[place])
        sources: list[tuple[bytes, Path]] = []
        stretches, starts = np.unique(self._stretch_of[rows], return_index=True)
        for stretch, (start, end) in zip(stretches, pairwise([*starts, len(rows)]), strict=True):
            path, sheet, _ = self._stretches[stretch]
            sources += zip(sheet.statements(self._own_rows[rows[start:end]], labels[start:end]), repeat(path))
        text = b"\n".join([*(line for line, _ in sources), self._stretches[-1][1].ending])
        digest = hashlib.sha256(text).hexdigest()
        return replace(self._problem, digest=digest, text=text, sources=sources, needs_copy=False, joined=None, pins=())

    def names(self, numbers: Sequence[int]) -> list[str]:
        """Returns the names of these axioms. One that has none is called `#N` if it is the Nth of the problem."""
        rows = self.axioms[list(numbers)]
        places = zip(numbers, self._stretch_of[rows], self._own_rows[rows], strict=True)
        return [self._stretches[stretch][1].name(row) or f"#{number + 1}" for number, stretch, row in places]

    def numbers(self, names: Iterable[str]) -> Ints:
        """The reverse of `names`. Axioms that share a name all count."""
        named = {name: re.fullmatch(r"#([0-9]+)", name) for name in names}
        words = np.concatenate([sheet.name_words[rows] for _, sheet, rows in self._stretches])[self.axioms]
        is_named = np.isin(words, [name_word(name) for name in named])
        return np.flatnonzero(is_named | np.isin(np.arange(len(words)), [int(m[1]) - 1 for m in named.values() if m]))


_recent: dict[str, Outline] = {}  # by digest, the oldest first


def outline_of(problem: Problem) -> Outline:
    """Keeps the last few outlines, since training runs one problem several times in a row."""
    if not (outline := _recent.get(problem.digest)):
        outline = _recent[problem.digest] = Outline(problem)
        for digest in list(_recent)[:-_RECENT]:
            _recent.pop(digest, None)
    return outline
