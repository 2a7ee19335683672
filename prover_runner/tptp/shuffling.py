"""The same problem written differently: its formulas permuted, and its symbols renamed."""

import hashlib
import random
from collections.abc import Iterable, Iterator

from prover_runner.tptp.scanner import LANGUAGES
from prover_runner.tptp.tokenizer import Token, tokenize, word_hash

_FORMULAS, _TYPE = {word_hash(language) for language in LANGUAGES}, word_hash("type")
_BODY = 6  # tokens from a statement's start to its formula


def _statements(text: bytes, selection: frozenset[int] | None, seed: int) -> Iterator[tuple[bool, bytes]]:
    """Each selected formula without its annotations, and whether it declares a type."""
    kind, start, word, partner, _ = (column.tolist() for column in tokenize(text))
    names, head = dict[int, bytes](), 0
    while kind[head] != Token.END:
        close = partner[head + 1]
        if word[head] in _FORMULAS and (selection is None or word[head + 2] in selection):
            parts, inner_end = [text[start[head] : start[head + _BODY]]], 0
            for at in range(head + _BODY, close):
                if kind[at] == Token.COMMA and at > inner_end:
                    break
                if kind[at] in (Token.OPEN, Token.OPEN_LIST):
                    inner_end = max(inner_end, partner[at])
                if kind[at] == Token.WORD and word[at] not in names:
                    names[word[at]] = b"s" + hashlib.sha256(b"%d %d" % (seed, word[at])).hexdigest()[:16].encode()
                parts.append(names[word[at]] + b" " if kind[at] == Token.WORD else text[start[at] : start[at + 1]])
            yield word[head + 4] == _TYPE, b"".join(parts) + b").\n"
        head = close + 2


def shuffled_text(files: Iterable[tuple[bytes, frozenset[int] | None]], seed: int) -> bytes:
    """One text for a problem and its includes, each with its selection. Type declarations stay first and in order."""
    statements = [statement for text, selection in files for statement in _statements(text, selection, seed)]
    formulas = [text for declares, text in statements if not declares]
    random.Random(seed).shuffle(formulas)
    return b"".join([*(text for declares, text in statements if declares), *formulas])
