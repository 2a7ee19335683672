"""Tokens to statements: a row of counts for each formula, the symbols that it uses, and the includes."""

import re
from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np
from numba import njit
from numpy.typing import NDArray

from slicewise.prover_runner.problems.languages.tptp.tokenizer import (
    Fault,
    Token,
    Tokens,
    TptpSyntaxError,
    tokenize,
    word_hash,
)


class Count(IntEnum):
    """What is counted in each formula. The lower-case names are feature names."""

    ATOMS = 0
    EQUALITY_ATOMS = auto()
    NEGATIVE_ATOMS = auto()
    VARIABLE_EQUALITIES = auto()
    NEGATIONS = auto()
    DISJUNCTIONS = auto()
    CONJUNCTIONS = auto()
    IMPLICATIONS = auto()
    EQUIVALENCES = auto()
    OTHER_CONNECTIVES = auto()
    VARIABLES = auto()
    UNIVERSAL_VARIABLES = auto()
    EXISTENTIAL_VARIABLES = auto()
    LAMBDA_VARIABLES = auto()
    TYPE_VARIABLES = auto()
    VARIABLE_OCCURRENCES = auto()
    FUNCTION_OCCURRENCES = auto()
    APPLICATIONS = auto()
    TYPE_ARROWS = auto()
    NUMERALS = auto()
    DISTINCT_OBJECTS = auto()
    ARITHMETIC_OCCURRENCES = auto()
    CONDITIONALS = auto()
    TERM_DEPTH = auto()
    NESTING_DEPTH = auto()


LANGUAGES = ("cnf", "fof", "tff", "thf", "tcf")
_COUNTS = len(Count)
_LANGUAGE_WORDS = np.array([word_hash(language) for language in LANGUAGES])
_CNF, _THF, _INCLUDE, _DIRECTIVE, _TYPE = map(word_hash, ("cnf", "thf", "include", "vampire", "type"))
_TRUE, _FALSE = word_hash("$true"), word_hash("$false")
_CONDITIONAL_WORDS = np.array([word_hash(f"${word}") for word in ("ite", "ite_t", "ite_f", "let")])
_ARITHMETIC = (
    "int rat real less lesseq greater greatereq uminus sum difference product quotient quotient_e quotient_t "
    "quotient_f remainder_e remainder_t remainder_f floor ceiling truncate round is_int is_rat to_int to_rat to_real"
)
_ARITHMETIC_WORDS = np.array([word_hash(f"${word}") for word in _ARITHMETIC.split()])


def _by_token(counts: dict[Token, Count]) -> NDArray[np.int64]:
    return np.array([counts.get(token, -1) for token in Token])


_COUNT_OF_OPERATOR = _by_token(
    {
        Token.NOT: Count.NEGATIONS,
        Token.NOT_EQUAL: Count.NEGATIONS,
        Token.OR: Count.DISJUNCTIONS,
        Token.AND: Count.CONJUNCTIONS,
        Token.IMPLIES: Count.IMPLICATIONS,
        Token.IFF: Count.EQUIVALENCES,
        Token.OTHER_CONNECTIVE: Count.OTHER_CONNECTIVES,
        Token.APPLY: Count.APPLICATIONS,
        Token.ARROW: Count.TYPE_ARROWS,
        Token.NUMBER: Count.NUMERALS,
        Token.DISTINCT: Count.DISTINCT_OBJECTS,
    }
)
_COUNT_OF_BINDER = _by_token(
    {
        Token.FORALL: Count.UNIVERSAL_VARIABLES,
        Token.EXISTS: Count.EXISTENTIAL_VARIABLES,
        Token.LAMBDA: Count.LAMBDA_VARIABLES,
        Token.TYPE_BINDER: Count.TYPE_VARIABLES,
    }
)


@dataclass(frozen=True)
class Include:
    name: str
    selection: frozenset[int] | None  # the word hashes of the formula names
    span: tuple[int, int]  # where the quoted name stands in the text


@dataclass(frozen=True)
class Scan:
    """One file. Per formula: `language`, `name`, `role` (word hashes) and `counts`. Per symbol occurrence: the rest."""

    language: NDArray[np.int64]
    name: NDArray[np.int64]
    role: NDArray[np.int64]
    counts: NDArray[np.int32]
    symbol: NDArray[np.int64]
    signature: NDArray[np.int32]  # twice the arity, plus one for a predicate
    formula: NDArray[np.int32]
    includes: tuple[Include, ...]
    directives: int  # vampire(...) statements


@njit(cache=True, nogil=True)
def _is_in(word: int, words: NDArray[np.int64]) -> bool:
    for known in words:  # noqa: SIM110 (Numba compiles no generator expressions)
        if known == word:
            return True
    return False


@njit(cache=True, nogil=True)
def _is_equality(kind: int) -> bool:
    return kind == Token.EQUAL.value or kind == Token.NOT_EQUAL.value


@njit(cache=True, nogil=True)
def _find_statements(tokens: Tokens, heads: NDArray[np.int32]) -> tuple[int, int]:
    """Fills `heads` with each statement's first token. Returns their number, and the token of a fault or -1."""
    kind, count, at = tokens.kind, 0, 0
    while kind[at] != Token.END.value:
        if kind[at] != Token.WORD.value or kind[at + 1] != Token.OPEN.value:
            return count, at
        close, word = tokens.partner[at + 1], tokens.word[at]
        if word == _INCLUDE or word == _DIRECTIVE:
            well_formed = kind[at + 2] == Token.WORD.value
        else:
            well_formed = (
                _is_in(word, _LANGUAGE_WORDS)
                and close > at + 6
                and kind[at + 3] == Token.COMMA.value
                and kind[at + 4] == Token.WORD.value
                and kind[at + 5] == Token.COMMA.value
            )
        if not well_formed or kind[close + 1] != Token.DOT.value:
            return count, at
        heads[count] = at
        count += 1
        at = close + 2
    return count, -1


@njit(cache=True, nogil=True)
def _count_formulas(
    tokens: Tokens,
    heads: NDArray[np.int32],
    counts: NDArray[np.int32],
    uses: NDArray[np.int32],
    free: NDArray[np.int64],
) -> tuple[int, int]:
    """Fills `counts`, and `uses` with (token, signature, formula). Returns the uses, and a faulty token or -1."""
    kind, word = tokens.kind, tokens.word
    used = 0
    closers = np.empty(len(kind), np.int32)  # where each open argument list ends
    for formula, head in enumerate(heads):
        row, stop = counts[formula], tokens.partner[head + 1]
        declaration, first_order = word[head + 4] == _TYPE, word[head] != _THF
        depth = nesting = free_count = 0
        in_atom = False  # the outermost open argument list is a predicate's
        binder = binder_end = -1
        for at in range(head + 6, stop):
            token, before = kind[at], kind[at - 1]
            if token == Token.COMMA.value and nesting == 0:
                break  # annotations follow
            if token <= Token.VARIABLE.value and (before <= Token.VARIABLE.value or before == Token.CLOSE.value):
                return used, at
            infix = Token.OR.value <= token <= Token.NOT_EQUAL.value
            if infix and first_order and Token.CLOSE.value <= kind[at + 1] <= Token.COMMA.value:
                return used, at
            if _COUNT_OF_OPERATOR[token] >= 0:
                row[_COUNT_OF_OPERATOR[token]] += 1
            if token == Token.DOLLAR_WORD.value:
                row[Count.ARITHMETIC_OCCURRENCES.value] += _is_in(word[at], _ARITHMETIC_WORDS)
                row[Count.CONDITIONALS.value] += _is_in(word[at], _CONDITIONAL_WORDS)

            if token == Token.OPEN.value or token == Token.OPEN_LIST.value:
                nesting += 1
                row[Count.NESTING_DEPTH.value] = max(row[Count.NESTING_DEPTH.value], nesting - depth)
                if token == Token.OPEN_LIST.value and _COUNT_OF_BINDER[before] >= 0 and at > binder_end:
                    binder, binder_end = _COUNT_OF_BINDER[before], tokens.partner[at]
                    row[binder] += tokens.arity[at]
                    row[Count.VARIABLES.value] += tokens.arity[at]
            elif token == Token.CLOSE.value:
                nesting -= 1
                if depth and closers[depth - 1] == at:
                    depth -= 1
            elif declaration or at < binder_end:
                continue
            elif _is_equality(token):
                row[Count.ATOMS.value] += 1
                row[Count.EQUALITY_ATOMS.value] += 1
                row[Count.NEGATIVE_ATOMS.value] += token == Token.NOT_EQUAL.value
                row[Count.VARIABLE_EQUALITIES.value] += before == kind[at + 1] == Token.VARIABLE.value
            elif token <= Token.VARIABLE.value:
                applied = kind[at + 1] == Token.OPEN.value
                after = tokens.partner[at + 1] + 1 if applied else at + 1
                atom = depth == 0 and not _is_equality(before) and not _is_equality(kind[after])
                if depth == 0:
                    in_atom = atom
                    row[Count.NEGATIVE_ATOMS.value] += before == Token.NOT.value
                if not atom:
                    row[Count.TERM_DEPTH.value] = max(row[Count.TERM_DEPTH.value], depth + 1 - in_atom)
                if token == Token.VARIABLE.value:
                    row[Count.VARIABLE_OCCURRENCES.value] += 1
                    free[free_count] = word[at]
                    free_count += 1
                else:
                    row[Count.ATOMS.value if atom else Count.FUNCTION_OCCURRENCES.value] += 1
                    if word[at] != _TRUE and word[at] != _FALSE:
                        uses[used, 0], uses[used, 2] = at, formula
                        uses[used, 1] = 2 * (tokens.arity[at + 1] if applied else 0) + atom
                        used += 1
                if applied:
                    closers[depth] = after - 1
                    depth += 1
        if word[head] == _CNF:
            distinct = len(set(free[:free_count])) if free_count else 0
            row[Count.VARIABLES.value] = row[Count.UNIVERSAL_VARIABLES.value] = distinct
    return used, -1


_FILE_NAME = re.compile(rb"'((?:[^'\\]|\\.)*)'|(\w+)", re.DOTALL)


def _read_include(text: bytes, tokens: Tokens, head: int) -> Include:
    quoted = _FILE_NAME.match(text, tokens.start[head + 2])
    if quoted is None:
        raise TptpSyntaxError(text, Fault.STATEMENT, tokens.start[head])
    name = re.sub(rb"\\(.)", rb"\1", quoted[1] or quoted[2] or b"").decode(errors="surrogateescape")
    selection = None
    if tokens.kind[head + 3] == Token.COMMA and tokens.kind[head + 4] == Token.OPEN_LIST:
        selection = frozenset(tokens.word[head + 5 : tokens.partner[head + 4] : 2].tolist()) or None
    return Include(name, selection, quoted.span())


def scan(text: bytes) -> Scan:
    tokens = tokenize(text)
    room = np.empty(len(tokens.kind), np.int32)
    found, fault = _find_statements(tokens, room)
    if fault >= 0:
        raise TptpSyntaxError(text, Fault.STATEMENT, tokens.start[fault])
    keywords = tokens.word[room[:found]]
    includes = tuple(_read_include(text, tokens, head) for head in room[:found][keywords == _INCLUDE])
    heads = room[:found][(keywords != _INCLUDE) & (keywords != _DIRECTIVE)]
    counts = np.zeros((len(heads), _COUNTS), np.int32)
    uses = np.empty((len(room), 3), np.int32)
    used, fault = _count_formulas(tokens, heads, counts, uses, np.empty(len(room), np.int64))
    if fault >= 0:
        raise TptpSyntaxError(text, Fault.OPERATOR, tokens.start[fault])
    token, signature, formula = uses[:used].T.copy()
    words, directives = tokens.word, int((keywords == _DIRECTIVE).sum())
    return Scan(
        words[heads], words[heads + 2], words[heads + 4], counts, words[token], signature, formula, includes, directives
    )
