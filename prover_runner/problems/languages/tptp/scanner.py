"""Scans a TPTP file for its includes and, for each formula, its syntactic counts and the symbols that it uses.

The Numba kernels work on the token arrays, and build no syntax tree.
"""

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

Selection = frozenset[int] | None  # the word hashes of the names of the formulas to include, or None for all


class Count(IntEnum):
    """The columns of `Scan.counts`. Features are named after them, in lower case."""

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
    TERM_DEPTH = auto()  # of the deepest term
    NESTING_DEPTH = auto()  # of the deepest bracket, not counting argument lists


LANGUAGES = ("cnf", "fof", "tff", "thf", "tcf")
_LANGUAGE_WORDS = tuple(map(word_hash, LANGUAGES))
_CNF = word_hash("cnf")
_THF = word_hash("thf")
INCLUDE = word_hash("include")
DIRECTIVE = word_hash("vampire")
_TYPE = word_hash("type")
_TRUE = word_hash("$true")
_FALSE = word_hash("$false")
_CONDITIONAL_WORDS = tuple(map(word_hash, ("$ite", "$ite_t", "$ite_f", "$let")))
_ARITHMETIC = (
    "int rat real less lesseq greater greatereq uminus sum difference product quotient quotient_e quotient_t "
    "quotient_f remainder_e remainder_t remainder_f floor ceiling truncate round is_int is_rat to_int to_rat to_real"
)
_ARITHMETIC_WORDS = tuple(word_hash(f"${word}") for word in _ARITHMETIC.split())


_OPERATORS = {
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
_BINDERS = {
    Token.FORALL: Count.UNIVERSAL_VARIABLES,
    Token.EXISTS: Count.EXISTENTIAL_VARIABLES,
    Token.LAMBDA: Count.LAMBDA_VARIABLES,
    Token.TYPE_BINDER: Count.TYPE_VARIABLES,
}
# The same as arrays for the kernels: the column that each kind of token adds to, or -1.
_COUNT_OF_OPERATOR = np.array([_OPERATORS.get(token, -1) for token in Token])
_COUNT_OF_BINDER = np.array([_BINDERS.get(token, -1) for token in Token])


@dataclass(frozen=True)
class Include:
    """A statement `include('name', [selection]).`"""

    name: str
    selection: Selection
    span: tuple[int, int]  # the offsets of the quoted name in the text

    def selection_within(self, outer: Selection) -> Selection:
        """Returns the formulas to include, if the including file was itself included with the selection `outer`."""
        if self.selection is None:
            return outer
        return self.selection if outer is None else self.selection & outer


@dataclass(frozen=True)
class Scan:
    """The counts of one file, without those of its includes. Words are given as their `word_hash`."""

    # One entry for each formula:
    language: NDArray[np.int64]
    name: NDArray[np.int64]
    role: NDArray[np.int64]
    counts: NDArray[np.int32]  # a row, with a column for each `Count`
    # One entry for each occurrence of a function or predicate symbol:
    symbol: NDArray[np.int64]
    signature: NDArray[np.int32]  # twice the arity, plus one for a predicate
    formula: NDArray[np.int32]  # the index of the formula that it occurs in

    includes: tuple[Include, ...] = ()
    directives: int = 0  # the number of vampire(...) statements


@njit(cache=True, nogil=True)
def _is_equality(kind: int) -> bool:
    return kind == Token.EQUAL.value or kind == Token.NOT_EQUAL.value


@njit(cache=True, nogil=True)
def _find_statements(tokens: Tokens, heads: NDArray[np.int32]) -> tuple[int, int]:
    """Fills `heads` with the index of each statement's first token.

    Returns the number of statements, and the index of the token that starts a malformed one, or -1.
    """
    kind = tokens.kind
    count = at = 0
    while kind[at] != Token.END.value:
        if kind[at] != Token.WORD.value or kind[at + 1] != Token.OPEN.value:
            return count, at
        close = tokens.partner[at + 1]
        word = tokens.word[at]
        if word == INCLUDE or word == DIRECTIVE:
            well_formed = kind[at + 2] == Token.WORD.value
        else:
            well_formed = (
                word in _LANGUAGE_WORDS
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
    tokens: Tokens, heads: NDArray[np.int32], counts: NDArray[np.int32], uses: NDArray[np.int32]
) -> tuple[int, int]:
    """Fills a row of `counts` for each formula in `heads`, and a row of `uses` for each occurrence of a symbol.

    A row of `uses` is (token, signature, formula). Returns the number of those rows, and the index of a token where an
    operator or operand is missing, or -1.
    """
    kind, word = tokens.kind, tokens.word
    used = 0
    closers = np.empty(len(kind), np.int32)  # where each open argument list ends
    variables = np.empty(len(kind), np.int64)  # the variable occurrences of the current formula
    for formula, head in enumerate(heads):
        row = counts[formula]
        declaration = word[head + 4] == _TYPE
        first_order = word[head] != _THF
        depth = nesting = variable_count = 0  # `depth` counts open argument lists, and `nesting` all open brackets
        in_atom = False  # the outermost open argument list is a predicate's
        binder_end = -1  # where the latest list of bound variables ends
        for at in range(head + 6, tokens.partner[head + 1]):  # from after `fof(name, role,`
            token, before = kind[at], kind[at - 1]
            if token == Token.COMMA.value and nesting == 0:
                break  # annotations follow
            if token <= Token.VARIABLE.value and (before <= Token.VARIABLE.value or before == Token.CLOSE.value):
                return used, at  # an operand follows an operand
            infix = Token.OR.value <= token <= Token.NOT_EQUAL.value
            if infix and first_order and Token.CLOSE.value <= kind[at + 1] <= Token.COMMA.value:
                return used, at  # an infix operator has no right operand
            if _COUNT_OF_OPERATOR[token] >= 0:
                row[_COUNT_OF_OPERATOR[token]] += 1
            if token == Token.DOLLAR_WORD.value:
                row[Count.ARITHMETIC_OCCURRENCES.value] += word[at] in _ARITHMETIC_WORDS
                row[Count.CONDITIONALS.value] += word[at] in _CONDITIONAL_WORDS

            if token == Token.OPEN.value or token == Token.OPEN_LIST.value:
                nesting += 1
                row[Count.NESTING_DEPTH.value] = max(row[Count.NESTING_DEPTH.value], nesting - depth)
                if token == Token.OPEN_LIST.value and _COUNT_OF_BINDER[before] >= 0 and at > binder_end:
                    binder_end = tokens.partner[at]
                    row[_COUNT_OF_BINDER[before]] += tokens.arity[at]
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
            elif token <= Token.VARIABLE.value:  # an operand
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
                    variables[variable_count] = word[at]
                    variable_count += 1
                else:
                    row[Count.ATOMS.value if atom else Count.FUNCTION_OCCURRENCES.value] += 1
                    if word[at] != _TRUE and word[at] != _FALSE:
                        uses[used, 0] = at
                        uses[used, 1] = 2 * (tokens.arity[at + 1] if applied else 0) + atom
                        uses[used, 2] = formula
                        used += 1
                if applied:
                    closers[depth] = after - 1
                    depth += 1
        if word[head] == _CNF:  # a clause's variables are implicitly universal
            distinct = len(set(variables[:variable_count])) if variable_count else 0
            row[Count.VARIABLES.value] = row[Count.UNIVERSAL_VARIABLES.value] = distinct
    return used, -1


_FILE_NAME = re.compile(rb"'((?:[^'\\]|\\.)*)'|(\w+)", re.DOTALL)


def read_include(text: bytes, tokens: Tokens, head: int) -> Include:
    quoted = _FILE_NAME.match(text, tokens.start[head + 2])
    if quoted is None:
        raise TptpSyntaxError(text, Fault.STATEMENT, tokens.start[head])
    name = re.sub(rb"\\(.)", rb"\1", quoted[1] or quoted[2] or b"").decode(errors="surrogateescape")
    selection = None
    if tokens.kind[head + 3] == Token.COMMA and tokens.kind[head + 4] == Token.OPEN_LIST:
        selection = frozenset(tokens.word[head + 5 : tokens.partner[head + 4] : 2].tolist()) or None
    return Include(name, selection, quoted.span())


def find_heads(text: bytes, tokens: Tokens) -> NDArray[np.int32]:
    """Returns the index of each statement's first token. Raises `TptpSyntaxError` if one is malformed."""
    heads = np.empty(len(tokens.kind), np.int32)
    found, fault = _find_statements(tokens, heads)
    if fault >= 0:
        raise TptpSyntaxError(text, Fault.STATEMENT, tokens.start[fault])
    return heads[:found]


def scan(text: bytes) -> Scan:
    """Returns the counts and includes of a TPTP file. Raises `TptpSyntaxError` if it is malformed."""
    tokens = tokenize(text)
    words = tokens.word
    heads = find_heads(text, tokens)
    keywords = words[heads]
    includes = tuple(read_include(text, tokens, head) for head in heads[keywords == INCLUDE])
    directives = int((keywords == DIRECTIVE).sum())
    heads = heads[(keywords != INCLUDE) & (keywords != DIRECTIVE)]
    counts = np.zeros((len(heads), len(Count)), np.int32)
    uses = np.empty((len(words), 3), np.int32)
    used, fault = _count_formulas(tokens, heads, counts, uses)
    if fault >= 0:
        raise TptpSyntaxError(text, Fault.OPERATOR, tokens.start[fault])
    token, signature, formula = uses[:used].T.copy()
    language, name, role = (words[heads + offset] for offset in (0, 2, 4))
    return Scan(language, name, role, counts, words[token], signature, formula, includes, directives)
