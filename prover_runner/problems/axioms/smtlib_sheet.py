"""Reads an SMT-LIB query for cutting."""

import re
import zlib
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.relevance.formulas import Formulas, Part
from slicewise.prover_runner.problems.axioms.sheets import Sheet, name_word
from slicewise.prover_runner.problems.axioms.terms import hashed_formulas, term_of
from slicewise.prover_runner.problems.languages.smtlib.commands import Command, read_query, tokens_in
from slicewise.prover_runner.problems.languages.tptp.tokenizer import Token

_DEFINING = (b"declare-fun", b"declare-const", b"define-fun", b"define-fun-rec", b"define-const")
_QUANTIFIER = re.compile(rb"\(\s*(?:forall|exists)[\s(]")
_KINDS = {b"(": Token.OPEN, b")": Token.CLOSE}


def _part_of(command: Command, labels: Sequence[bytes]) -> Part:
    """An assertion without a quantifier is a hypothesis. A command that introduces several symbols always stays."""
    if command.name == b"assert" and len(labels) < 2:
        is_hypothesis = not _QUANTIFIER.search(command.text) or b"".join(labels).startswith(b"hypothesis")
        return Part.HYPOTHESIS if is_hypothesis else Part.AXIOM
    return Part.DEFINITION if command.name in _DEFINING and command.terms and not labels else Part.FIXED


def _words(command: Command) -> list[bytes]:
    """Returns the tokens of a command's arguments, without the name that an assertion gives itself."""
    words = [token.strip(b"|") if token[1:-1] not in _KINDS else token for token in tokens_in(command.text)[2:-1]]
    return words[2:-3] if words[:2] == [b"(", b"!"] and words[-3] == b":named" else words


class SmtlibSheet(Sheet):
    """If it is not plain which assertion is the goal, none is, and so the problem is never cut."""

    ending = b"(check-sat)\n"

    def __init__(self, text: bytes) -> None:
        query = read_query(text)
        self._commands = [command for command in query.commands if not command.is_status]
        self._labels = [command.labels() for command in self._commands]
        self.name_words = np.array([name_word(self.name(row) or "") for row in range(len(self._labels))], np.int64)
        goals = set(map(id, query.plain_goals()))
        pairs = zip(self._commands, self._labels, strict=True)
        self.formulas = self._hashed([Part.GOAL if id(c) in goals else _part_of(c, labels) for c, labels in pairs])

    def _hashed(self, parts: Sequence[Part]) -> Formulas:
        rows = list(map(_words, self._commands))
        own = zip(parts, rows, self._labels, strict=True)
        introduced = [row[:1] if part is Part.DEFINITION else labels for part, row, labels in own]
        fixed = (row for part, row in zip(parts, rows, strict=True) if part is Part.FIXED)
        declared = {b"true", b"false", *chain(*introduced), *chain(*fixed)}
        words = [b")", *chain(*rows), b")"]
        variables = {word for before, word in pairwise(words) if before != b"(" and not word[:1].isdigit()} - declared
        kinds = dict.fromkeys(variables, Token.VARIABLE) | _KINDS
        kind = np.array([kinds.get(word, Token.WORD) for word in words], np.uint8)
        ends = np.cumsum([1, *map(len, rows)])
        hashes, bodies = np.fromiter(map(zlib.crc32, words), np.int64), np.stack([ends[:-1], ends[1:]], axis=1)
        formulas = hashed_formulas(kind, hashes, bodies, np.array(parts, np.uint8), is_prefix=True)
        formulas.defines[:] = [term_of(zlib.crc32(names[0]), 1) if names else 0 for names in introduced]
        return formulas

    def statements(self, rows: Ints, labels: Sequence[bytes]) -> list[bytes]:
        commands = zip((self._commands[row] for row in rows), labels, strict=True)
        return [label.join(command.around_name()) if label else command.text for command, label in commands]

    def name(self, row: int) -> str | None:
        return self._labels[row][0].decode(errors="replace") if self._labels[row] else None
