"""A TPTP file as a list of its formulas, for writing changed copies of it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from slicewise.optimizer.values import Conjectures
from slicewise.prover_runner.problems.languages.statements import Role, Statement
from slicewise.prover_runner.problems.languages.tptp.scanner import LANGUAGES
from slicewise.prover_runner.problems.languages.tptp.tokenizer import Token, tokenize, word_hash

_KEYWORDS = {word_hash(keyword): keyword for keyword in (*LANGUAGES, "include")}
_CONJECTURES = (b"conjecture", b"question")
_ROLES = {word_hash(role.decode()): role for role in (*_CONJECTURES, b"negated_conjecture", b"type", b"logic")}
_BY_RICHNESS = ("cnf", "fof", "tcf", "tff", "thf")
_BODY = 6  # tokens from a statement's start to its formula


class Formula(NamedTuple):
    """Without its annotations."""

    language: str
    name: bytes
    role: bytes
    body: bytes
    tokens: bytes = b""  # of the body, without layout or comments

    def statement(self) -> Statement:
        is_goal = self.role in (*_CONJECTURES, b"negated_conjecture")
        role = Role.DECLARATION if self.role in (b"type", b"logic") else Role.GOAL if is_goal else Role.PREMISE
        around = f"{self.language}(".encode(), b", %b, %b\n).\n" % (self.role, self.body)
        return Statement(role, self.name.join(around), self.tokens, around if role is Role.PREMISE else None)


def read_formulas(text: bytes, selection: frozenset[int] | None) -> Iterator[Formula | None]:
    """The selected formulas of a text that `scan` accepts, with None in the place of each include."""
    tokens = tokenize(text)
    kind, start, word, partner, _ = (column.tolist() for column in tokens)
    head = 0
    while kind[head] != Token.END:
        keyword, close = _KEYWORDS.get(word[head]), partner[head + 1]
        if keyword == "include":
            yield None
        elif keyword and (selection is None or word[head + 2] in selection):
            first = end = head + _BODY
            while end < close and kind[end] != Token.COMMA:
                end = 1 + (partner[end] if kind[end] in (Token.OPEN, Token.OPEN_LIST) else end)
            name, role = (text[start[at] : start[at + 1]] for at in (head + 2, head + 4))
            bare = tokens.kind[first:end].tobytes() + tokens.word[first:end].tobytes()
            yield Formula(keyword, name, _ROLES.get(word[head + 4], role), text[start[first] : start[end]], bare)
        head = close + 2


def with_one_conjecture(formulas: Sequence[Formula], meaning: Conjectures) -> list[Formula]:
    """The joined conjecture comes last, after every type that it needs, and has the name of the last of them."""
    goals = [formula for formula in formulas if formula.role in _CONJECTURES]
    connective = b" & " if meaning is Conjectures.ALL else b" | "
    joined = Formula(
        max((goal.language for goal in goals), key=_BY_RICHNESS.index),
        goals[-1].name,
        b"conjecture",
        connective.join(b"(%b\n)" % goal.body for goal in goals),
        connective.join(goal.tokens for goal in goals),
    )
    return [*(formula for formula in formulas if formula.role not in _CONJECTURES), joined]
