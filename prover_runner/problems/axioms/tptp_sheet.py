"""Reads a TPTP file for cutting."""

from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.relevance.formulas import Part
from slicewise.prover_runner.problems.axioms.sheets import Sheet
from slicewise.prover_runner.problems.axioms.terms import hashed_formulas
from slicewise.prover_runner.problems.languages.statements import formula_name
from slicewise.prover_runner.problems.languages.tptp.formulas import BODY
from slicewise.prover_runner.problems.languages.tptp.scanner import (
    DIRECTIVE,
    INCLUDE,
    Selection,
    find_heads,
    read_include,
)
from slicewise.prover_runner.problems.languages.tptp.tokenizer import tokenize, word_hash

_ROLES = {
    Part.GOAL: "conjecture negated_conjecture question",
    Part.HYPOTHESIS: "hypothesis assumption",
    Part.AXIOM: "axiom lemma theorem corollary plain",
    Part.DEFINITION: "type definition",
}
_PARTS = {word_hash(role): part for part, roles in _ROLES.items() for role in roles.split()}


class TptpSheet(Sheet):
    def __init__(self, text: bytes) -> None:
        """Raises `TptpSyntaxError` if the statements cannot be told apart."""
        tokens = tokenize(text)
        heads = find_heads(text, tokens).astype(np.int64)
        is_include = tokens.word[heads] == INCLUDE
        places = zip(np.cumsum(~is_include)[is_include].tolist(), heads[is_include].tolist(), strict=True)
        self.includes = [(rows, read_include(text, tokens, head)) for rows, head in places]
        heads = heads[~is_include]
        closes = tokens.partner[heads + 1]
        self._is_formula = tokens.word[heads] != DIRECTIVE
        roles = tokens.word[np.minimum(heads + 4, closes)] * self._is_formula
        part = np.select([roles == role for role in _PARTS], list(_PARTS.values()), Part.FIXED).astype(np.uint8)
        bodies = np.stack([np.where(self._is_formula, heads + BODY, closes), closes], axis=1)
        self.formulas = hashed_formulas(tokens.kind, tokens.word, bodies, part, is_prefix=False)
        self.formulas.defines[part != Part.DEFINITION] = 0
        self._text = text
        self.name_words = tokens.word[heads + 2]
        # Of the statement's start, its name, the comma after that, and its full stop.
        self._offsets = tokens.start[np.stack([heads, heads + 2, heads + 3, closes + 1], axis=1)]

    def statements(self, rows: Ints, labels: Sequence[bytes]) -> list[bytes]:
        text = self._text
        return [
            text[start:name] + label + text[comma : stop + 1] if label else text[start : stop + 1]
            for (start, name, comma, stop), label in zip(self._offsets[rows].tolist(), labels, strict=True)
        ]

    def name(self, row: int) -> str:
        return formula_name(self._text[self._offsets[row, 0] : self._offsets[row, 2]])

    def selected(self, rows: Ints, selection: Selection) -> Ints:
        if selection is None:
            return rows
        return rows[np.isin(self.name_words[rows], list(selection)) | ~self._is_formula[rows]]
