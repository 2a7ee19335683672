"""Hashes the symbols and subterms of formulas, from the tokens of either language."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from slicewise.optimizer.relevance.formulas import Formulas
from slicewise.prover_runner.problems.files import MAX_DEPTH
from slicewise.prover_runner.problems.languages.tptp.tokenizer import Token

_SLOTS = 4096  # of the tables that remember what a formula has had. A collision only repeats a term.
_ANY_VARIABLE = 1


@njit(cache=True, nogil=True, inline="always")
def _mixed(left: int, right: int) -> int:
    value = (left * 1099511628211 + right) * -7046029254386353131
    return value ^ (value >> 32)


@njit(cache=True, nogil=True, inline="always")
def term_of(value: int, is_symbol: int) -> int:
    """Returns the term for a hash."""
    return (value ^ (value >> 32)) & 0x7FFFFFFE | is_symbol


@njit(cache=True, nogil=True, inline="always")
def _add(term: int, terms: NDArray[np.int32], first: int, count: int, places: NDArray[np.int64]) -> int:
    """Appends a term unless it is in `terms[first:count]`, and returns the new count."""
    place = places[term % _SLOTS]
    if place >= first and terms[place] == term:
        return count
    places[term % _SLOTS], terms[count] = count, term
    return count + 1


@njit(cache=True, nogil=True)
def _hash_formulas(
    kind: NDArray[np.uint8], word: NDArray[np.int64], bodies: NDArray[np.int64], is_prefix: bool, found: Formulas
) -> int:
    """Fills all of `found` but `part`, and returns the number of terms."""
    heads = np.zeros(min(len(kind), MAX_DEPTH) + 2, np.int64)  # by depth: the symbol that is applied there, or 0
    parents, shapes = np.zeros_like(heads), np.zeros_like(heads)  # the nearest such symbol; the hash so far
    places = np.full(_SLOTS, -1)
    variables = np.full(_SLOTS, -1)  # the token at which each first occurs
    terms, count = found.terms, 0
    for row in range(len(bodies)):
        start, end = bodies[row]
        first = found.first[row] = count
        depth = content = latest = opening = defined = 0  # `latest` is the head of the last whole operand
        for at in range(start, end):
            token, value = kind[at], word[at]
            if token == Token.COMMA.value and depth == 0:
                break  # annotations follow
            if token == Token.VARIABLE.value:
                slot = value % _SLOTS
                if variables[slot] < start:
                    variables[slot] = at
                value, latest = variables[slot] - start, 0
                shapes[depth] = _mixed(shapes[depth], _ANY_VARIABLE)
            elif token < Token.VARIABLE.value:
                count = _add(term_of(value, 1), terms, first, count, places)
                if parents[depth]:
                    count = _add(term_of(_mixed(parents[depth], value), 0), terms, first, count, places)
                if kind[at - 1] == Token.OPEN.value and (is_prefix or kind[at + 1] == Token.APPLY.value):
                    heads[depth] = parents[depth] = value
                shapes[depth] = _mixed(shapes[depth], value)
                latest, opening = value, opening or value
            elif token == Token.OPEN.value or token == Token.OPEN_LIST.value:
                head = word[at - 1] if not is_prefix and kind[at - 1] < Token.VARIABLE.value else 0
                depth += 1
                heads[depth], parents[depth], shapes[depth] = head, head or parents[depth - 1], head
            elif token == Token.CLOSE.value:
                if heads[depth]:
                    count = _add(term_of(shapes[depth], 0), terms, first, count, places)
                    latest = heads[depth]
                depth -= 1
                shapes[depth] = _mixed(shapes[depth], shapes[depth + 1])
            elif token == Token.IFF.value or token == Token.EQUAL.value:
                defined = defined or latest
            content = _mixed(content, value + token)
        found.content[row], found.last[row] = content, count
        found.defines[row] = term_of(defined or opening, 1)
    return count


def hashed_formulas(
    kind: NDArray[np.uint8],
    word: NDArray[np.int64],
    bodies: NDArray[np.int64],
    part: NDArray[np.uint8],
    is_prefix: bool,
) -> Formulas:
    """`bodies` has each formula's first token and its end. If `is_prefix`, a symbol stands inside its brackets.

    Each formula `defines` the symbol that heads the left side of its first equation or equivalence, or else its first.
    """
    content, first, last = np.empty((3, len(bodies)), np.int64)
    found = Formulas(part, content, np.empty(len(bodies), np.int32), first, last, np.empty(2 * len(kind), np.int32))
    return found._replace(terms=found.terms[: _hash_formulas(kind, word, bodies, is_prefix, found)].copy())
