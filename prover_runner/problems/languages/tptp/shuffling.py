"""The same problem written differently: its formulas permuted, and its symbols renamed."""

import hashlib
import random
from collections.abc import Sequence
from functools import cache

from slicewise.prover_runner.problems.languages.statements import Role
from slicewise.prover_runner.problems.languages.tptp.formulas import Formula
from slicewise.prover_runner.problems.languages.tptp.tokenizer import Token, tokenize


def shuffled_text(formulas: Sequence[Formula], seed: int) -> bytes:
    """Type declarations stay first and in order."""

    @cache
    def new_name(word: int) -> bytes:
        return b"s%b " % hashlib.sha256(b"%d %d" % (seed, word)).hexdigest()[:16].encode()

    def renamed(body: bytes) -> bytes:
        kind, start, word = (column.tolist() for column in tokenize(body)[:3])
        return b"".join(
            new_name(word[at]) if kind[at] == Token.WORD else body[start[at] : start[at + 1]]
            for at in range(len(kind) - 1)
        )

    statements = [formula._replace(body=renamed(formula.body)).statement() for formula in formulas]
    others = [statement.text for statement in statements if statement.role is not Role.DECLARATION]
    random.Random(seed).shuffle(others)
    return b"".join([*(statement.text for statement in statements if statement.role is Role.DECLARATION), *others])
