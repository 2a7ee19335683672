"""Shuffles a TPTP problem without changing its meaning."""

import hashlib
import random
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from slicewise.prover_runner.problems.languages.statements import Role
from slicewise.prover_runner.problems.languages.tptp.formulas import Formula
from slicewise.prover_runner.problems.languages.tptp.tokenizer import Token, tokenize


def shuffled_text(formulas: Sequence[Formula], seed: int) -> bytes:
    """Returns a file with the formulas permuted and the symbols renamed. Declarations come first, in their order."""

    @cache
    def new_name(word: int) -> bytes:
        return b"s%b " % hashlib.sha256(b"%d %d" % (seed, word)).hexdigest()[:16].encode()

    def renamed(body: bytes) -> bytes:
        kind, start, word = (column.tolist() for column in tokenize(body)[:3])
        texts = (body[first:end] for first, end in pairwise(start))
        return b"".join(new_name(word[at]) if kind[at] == Token.WORD else text for at, text in enumerate(texts))

    statements = [formula._replace(body=renamed(formula.body)).statement() for formula in formulas]
    declarations = [statement.text for statement in statements if statement.role is Role.DECLARATION]
    others = [statement.text for statement in statements if statement.role is not Role.DECLARATION]
    random.Random(seed).shuffle(others)
    return b"".join(declarations + others)
