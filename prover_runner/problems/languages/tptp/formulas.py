"""Splits a TPTP file into its formulas, from which changed copies of a problem are written."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from slicewise.optimizer.values import Conjectures
from slicewise.prover_runner.problems.languages.statements import Role, Statement
from slicewise.prover_runner.problems.languages.tptp.scanner import LANGUAGES, Selection
from slicewise.prover_runner.problems.languages.tptp.tokenizer import Token, tokenize, word_hash

_KEYWORDS = {word_hash(keyword): keyword for keyword in (*LANGUAGES, "include")}
_CONJECTURES = (b"conjecture", b"question")
_STATEMENT_ROLES = dict.fromkeys((*_CONJECTURES, b"negated_conjecture"), Role.GOAL)
_STATEMENT_ROLES |= dict.fromkeys((b"type", b"logic"), Role.DECLARATION)
_ROLE_WORDS = {word_hash(role.decode()): role for role in _STATEMENT_ROLES}  # spelled without quotes or blanks
_BY_EXPRESSIVENESS = ("cnf", "fof", "tcf", "tff", "thf")
BODY = 6  # the number of tokens in `fof(name, role,`


class Formula(NamedTuple):
    """The parts of a statement `language(name, role, body)`. Annotations after the body are dropped."""

    language: str
    name: bytes
    role: bytes
    body: bytes
    tokens: bytes = b""  # the kinds and hashes of the body's tokens, which do not depend on layout or comments

    def statement(self) -> Statement:
        role = _STATEMENT_ROLES.get(self.role, Role.PREMISE)
        around = f"{self.language}(".encode(), b", %b, %b\n).\n" % (self.role, self.body)
        return Statement(role, self.name.join(around), self.tokens, around if role is Role.PREMISE else None)


def read_formulas(text: bytes, selection: Selection) -> Iterator[Formula | None]:
    """Yields the selected formulas in order, and None for each include. `scan` must have accepted the text."""
    tokens = tokenize(text)
    kind, start, word, partner, _ = (column.tolist() for column in tokens)
    head = 0
    while kind[head] != Token.END:
        keyword = _KEYWORDS.get(word[head])
        close = partner[head + 1]
        if keyword == "include":
            yield None
        elif keyword and (selection is None or word[head + 2] in selection):
            first = end = head + BODY
            while end < close and kind[end] != Token.COMMA:
                end = 1 + (partner[end] if kind[end] in (Token.OPEN, Token.OPEN_LIST) else end)
            name, role = (text[start[at] : start[at + 1]] for at in (head + 2, head + 4))
            bare = tokens.kind[first:end].tobytes() + tokens.word[first:end].tobytes()
            yield Formula(keyword, name, _ROLE_WORDS.get(word[head + 4], role), text[start[first] : start[end]], bare)
        head = close + 2


def with_one_conjecture(formulas: Sequence[Formula], meaning: Conjectures) -> list[Formula]:
    """Replaces the conjectures by their conjunction (`ALL`) or disjunction (`ANY`), named as the last of them.

    The joined conjecture comes last, so that it follows every type declaration that it needs.
    """
    goals = [formula for formula in formulas if formula.role in _CONJECTURES]
    connective = b" & " if meaning is Conjectures.ALL else b" | "
    joined = Formula(
        max((goal.language for goal in goals), key=_BY_EXPRESSIVENESS.index),
        goals[-1].name,
        b"conjecture",
        connective.join(b"(%b\n)" % goal.body for goal in goals),
        connective.join(goal.tokens for goal in goals),
    )
    return [*(formula for formula in formulas if formula.role not in _CONJECTURES), joined]
