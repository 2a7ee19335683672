"""Splits TPTP text into tokens and matches its brackets, with Numba kernels."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.problems.files import MAX_DEPTH


class Token(IntEnum):
    """The kinds of token. `_OPERATORS` has their spellings.

    The order matters, as the kernels test ranges: operands are `WORD` to `VARIABLE`, and infix operators are `OR` to
    `NOT_EQUAL`.
    """

    WORD = 0
    DOLLAR_WORD = 1
    NUMBER = 2
    DISTINCT = 3  # a "distinct object"
    VARIABLE = 4
    OPEN = 5
    OPEN_LIST = 6
    CLOSE = 7
    COMMA = 8
    DOT = 9
    COLON = 10
    NOT = 11
    OR = 12
    AND = 13
    IMPLIES = 14
    IFF = 15
    OTHER_CONNECTIVE = 16
    EQUAL = 17
    NOT_EQUAL = 18
    FORALL = 19
    EXISTS = 20
    LAMBDA = 21
    TYPE_BINDER = 22
    APPLY = 23
    ARROW = 24
    OTHER = 25
    END = 26


class Fault(IntEnum):
    """The kinds of syntax error, as codes that a kernel can return."""

    NONE = 0
    CHARACTER = 1
    COMMENT = 2
    QUOTE = 3
    BRACKET = 4
    UNCLOSED = 5
    STATEMENT = 6
    OPERATOR = 7
    DEPTH = 8


_FAULT_MESSAGES = {
    Fault.DEPTH: f"brackets nest deeper than the limit of {MAX_DEPTH}",
    Fault.CHARACTER: "a character that TPTP does not allow here",
    Fault.COMMENT: "a comment that never ends",
    Fault.QUOTE: "a quotation that never ends",
    Fault.BRACKET: "a bracket that closes nothing",
    Fault.UNCLOSED: "a bracket that is never closed",
    Fault.STATEMENT: "expected cnf, fof, tff or thf(name, role, formula). or include('file').",
    Fault.OPERATOR: "a missing operator or operand",
}


class Tokens(NamedTuple):
    """Parallel arrays with an entry for each token. The last token is `END`."""

    kind: NDArray[np.uint8]
    start: NDArray[np.int32]  # the offset in the text
    word: NDArray[np.int64]  # the hash of an operand's text; 'a' and a have the same
    partner: NDArray[np.int32]  # at an opening bracket, the index of the closing one
    arity: NDArray[np.int32]  # at an opening bracket, the number of comma-separated items in it


_OPERATORS = {
    Token.OPEN: "(",
    Token.OPEN_LIST: "[ {",
    Token.CLOSE: ") ] }",
    Token.COMMA: ",",
    Token.DOT: ".",
    Token.COLON: ":",
    Token.NOT: "~",
    Token.OR: "|",
    Token.AND: "&",
    Token.IMPLIES: "=> <=",
    Token.IFF: "<=>",
    Token.OTHER_CONNECTIVE: "<~> ~| ~&",
    Token.EQUAL: "=",
    Token.NOT_EQUAL: "!=",
    Token.FORALL: "!",
    Token.EXISTS: "?",
    Token.LAMBDA: "^ @+ @-",
    Token.TYPE_BINDER: "!> ?*",
    Token.APPLY: "@",
    Token.ARROW: ">",
    Token.OTHER: "* + - < # / := == << !! ?? @= @@+ @@- -->",
}
# Sorted by first byte, longest first: the first match is the right one.
_SPELLINGS = sorted(
    ((text.encode(), kind) for kind, texts in _OPERATORS.items() for text in texts.split()),
    key=lambda entry: (entry[0][0], -len(entry[0])),
)
_OPERATOR_BYTES = np.array([list(text.ljust(4, b"\0")) for text, _ in _SPELLINGS], np.uint8)
_OPERATOR_KINDS = np.array([kind for _, kind in _SPELLINGS], np.uint8)
_FIRST_OPERATOR = np.searchsorted(_OPERATOR_BYTES[:, 0], np.arange(257))  # where each first byte's spellings start
_IN_WORD = np.array([bytes([byte]).isalnum() or byte in b"_$" for byte in range(256)])
_IS_DIGIT = np.array([bytes([byte]).isdigit() for byte in range(256)])
_PADDING = b"\n\n\n\n"  # lets the kernels look ahead without bounds checks
_FIRST_CAPACITY = 2**21  # in tokens. A text that has more is split again, into arrays of the exact size.


@njit(cache=True, nogil=True)
def _hash(data: NDArray[np.uint8], start: int, stop: int) -> int:
    value = -3750763034362895579  # FNV-1a
    for position in range(start, stop):
        value = (value ^ data[position]) * 1099511628211
    return value


def word_hash(text: str) -> int:
    """Returns the hash that `Tokens.word` holds for this text: FNV-1a, as a signed 64-bit integer."""
    value = 0xCBF29CE484222325
    for byte in text.encode():
        value = (value ^ byte) * 1099511628211 % 2**64
    return value - 2**64 if value >= 2**63 else value


@njit(cache=True, nogil=True)
def _number_end(data: NDArray[np.uint8], position: int) -> int:
    """Returns the offset after the integer, rational or real number that starts at `position`."""
    position += 1
    while True:
        byte = data[position]
        exponent = byte == ord("e") or byte == ord("E")
        if _IS_DIGIT[byte]:
            position += 1
        elif (exponent or byte == ord(".") or byte == ord("/")) and _IS_DIGIT[data[position + 1]]:
            position += 2
        elif exponent and data[position + 1] in (ord("+"), ord("-")) and _IS_DIGIT[data[position + 2]]:
            position += 3
        else:
            return position


@njit(cache=True, nogil=True)
def _split(data: NDArray[np.uint8], size: int, tokens: Tokens, hash_comments: bool) -> tuple[int, Fault, int]:
    """Splits the first `size` bytes, and stores as many tokens as fit in `tokens`.

    Returns the number of tokens in the text, a fault or `Fault.NONE`, and the fault's offset.
    """
    count = at = depth = 0
    while at < size:
        byte = data[at]
        stop = at + 1
        if byte == ord(" ") or ord("\t") <= byte <= ord("\r"):
            at = stop
            continue
        # Non-classical TPTP has # in its operators, as in {$box(#agent)} and [#agent].
        if byte == ord("%") or (hash_comments and byte == ord("#") and not (depth and _IN_WORD[data[stop]])):
            while data[at] != ord("\n") and data[at] != ord("\r"):
                at += 1
            continue
        if byte == ord("/") and data[stop] == ord("*"):
            stop += 1
            while stop < size and not (data[stop] == ord("*") and data[stop + 1] == ord("/")):
                stop += 1
            if stop >= size:
                return count, Fault.COMMENT, at
            at = stop + 2
            continue
        word = 0
        if _IS_DIGIT[byte] or ((byte == ord("-") or byte == ord("+")) and _IS_DIGIT[data[stop]]):
            stop = _number_end(data, at)
            kind, word = Token.NUMBER.value, _hash(data, at, stop)
        elif _IN_WORD[byte]:
            while _IN_WORD[data[stop]]:
                stop += 1
            kind, word = Token.WORD.value, _hash(data, at, stop)
            if byte == ord("$"):
                kind = Token.DOLLAR_WORD.value
            elif byte <= ord("Z"):
                kind = Token.VARIABLE.value
        elif byte == ord("'") or byte == ord('"'):
            while stop < size and data[stop] != byte:
                stop += 2 if data[stop] == ord("\\") else 1
            if stop >= size:
                return count, Fault.QUOTE, at
            if byte == ord("'"):
                kind, word = Token.WORD.value, _hash(data, at + 1, stop)
            else:
                kind, word = Token.DISTINCT.value, _hash(data, at, stop)
            stop += 1
        else:
            kind = Token.END.value
            for operator in range(_FIRST_OPERATOR[byte], _FIRST_OPERATOR[byte + 1]):
                length = 1
                while _OPERATOR_BYTES[operator, length] and _OPERATOR_BYTES[operator, length] == data[at + length]:
                    length += 1
                if not _OPERATOR_BYTES[operator, length]:
                    kind, stop = _OPERATOR_KINDS[operator], at + length
                    break
            if kind == Token.END.value:
                return count, Fault.CHARACTER, at
            depth += int(kind == Token.OPEN.value or kind == Token.OPEN_LIST.value) - int(kind == Token.CLOSE.value)
            if depth > MAX_DEPTH:
                return count, Fault.DEPTH, at
        if count < len(tokens.kind):
            tokens.kind[count], tokens.start[count], tokens.word[count] = kind, at, word
        count += 1
        at = stop
    if count < len(tokens.kind):
        tokens.kind[count], tokens.start[count] = Token.END.value, size
    return count + 1, Fault.NONE, size


@njit(cache=True, nogil=True)
def _match_brackets(data: NDArray[np.uint8], tokens: Tokens) -> tuple[Fault, int]:
    """Fills `tokens.partner` and `tokens.arity`. Returns a fault or `Fault.NONE`, and the fault's offset."""
    innermost = -1  # an open bracket's `partner` links to the one around it until it closes
    for index, kind in enumerate(tokens.kind):
        if kind == Token.OPEN.value or kind == Token.OPEN_LIST.value:
            tokens.partner[index], tokens.arity[index] = innermost, 1
            innermost = index
        elif kind == Token.COMMA.value and innermost >= 0:
            tokens.arity[innermost] += 1
        elif kind == Token.CLOSE.value:
            if innermost < 0 or (tokens.kind[innermost] == Token.OPEN.value) != (data[tokens.start[index]] == ord(")")):
                return Fault.BRACKET, tokens.start[index]
            outer = tokens.partner[innermost]
            tokens.partner[innermost] = index
            innermost = outer
    return (Fault.NONE, 0) if innermost < 0 else (Fault.UNCLOSED, tokens.start[innermost])


class TptpSyntaxError(InputError):
    """Malformed TPTP. The message gives the line, the fault and the text at `offset`."""

    def __init__(self, text: bytes, fault: Fault, offset: int) -> None:
        line = text.count(b"\n", 0, offset) + 1
        near = text[offset : offset + 30].partition(b"\n")[0].decode(errors="replace")
        super().__init__(f"line {line}: {_FAULT_MESSAGES[fault]}, at {near!r}")


def tokenize(text: bytes, hash_comments: bool = True) -> Tokens:
    """Returns the tokens of a text, or raises `TptpSyntaxError`. With `hash_comments`, # starts a comment, as in E."""
    data = np.frombuffer(text + _PADDING, np.uint8)
    capacity = min(len(data), _FIRST_CAPACITY)
    while True:
        buffers = Tokens(*(np.empty(capacity, dtype) for dtype in (np.uint8, np.int32, np.int64, np.int32, np.int32)))  # type: ignore[arg-type]
        count, fault, offset = _split(data, len(text), buffers, hash_comments)
        if fault or count <= capacity:
            break
        capacity = count
    tokens = Tokens(*(column[:count] for column in buffers))  # type: ignore[arg-type]
    if not fault:
        fault, offset = _match_brackets(data, tokens)
    if fault:
        raise TptpSyntaxError(text, fault, offset)
    return tokens
