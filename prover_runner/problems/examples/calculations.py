"""Equational problems that amount to evaluating a term. `level` runs from 0 (easy) to 1 (hard)."""

import operator
from collections.abc import Sequence
from functools import reduce
from random import Random

from slicewise.prover_runner.problems.examples.algebra import RING, equational_problem
from slicewise.prover_runner.problems.examples.terms import Example, Operations, random_term, value_of, written

_PEANO = [
    "plus(zero,Y) = Y",
    "plus(s(X),Y) = s(plus(X,Y))",
    "times(zero,Y) = zero",
    "times(s(X),Y) = plus(Y,times(X,Y))",
    "square(X) = times(X,X)",
]


def _numeral(number: int) -> str:
    return "s(" * number + "zero" + ")" * number


def peano_arithmetic(rng: Random, level: float) -> Example:
    operations: Operations[int] = {"plus": operator.add, "times": operator.mul, "square": lambda a: a * a}
    numbers = {_numeral(number): number for number in range(2, 6)}
    while True:
        term = random_term(rng, 2 + int(3 * level), {"plus": 2, "times": 2, "square": 1}, list(numbers))
        if 200 * level < (value := value_of(term, operations, numbers)) < 20 + 400 * level:
            break
    holds = rng.random() < 0.7
    return equational_problem(
        "the value of a term", _PEANO, written(term), _numeral(value if holds else value + 1), holds
    )


def ring_expansion(rng: Random, level: float) -> Example:
    # A polynomial is a list of monomials, and a monomial is a string with a letter for each factor.
    operations: Operations[list[str]] = {
        "add": operator.add,
        "mul": lambda left, right: [first + second for first in left for second in right],
    }

    def nested(name: str, parts: Sequence[str]) -> str:
        return reduce(lambda rest, part: f"{name}({part},{rest})", reversed(parts))

    term = random_term(rng, 7 + int(9 * level), {"add": 2, "mul": 2}, "abcd")
    monomials = value_of(term, operations, {letter: [letter] for letter in "abcd"})
    expansion = nested("add", [nested("mul", monomial) for monomial in monomials])
    return equational_problem("multiplying out in a ring", RING, written(term), expansion)
