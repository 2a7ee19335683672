"""Building blocks of the example generators: random terms, their values, and TPTP statements."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

Term = tuple[str, tuple["Term", ...]]  # a symbol and its arguments
Value = TypeVar("Value")
Operations = Mapping[str, Callable[..., Value]]  # the meaning of each operator


@dataclass(frozen=True)
class Example:
    about: str  # for the `Problem` header
    status: str  # the SZS status, which is known by construction
    statements: Sequence[str]


def random_term(rng: Random, size: int, arities: Mapping[str, int], leaves: Sequence[str]) -> Term:
    """Returns a random term with `size` operators, each of arity 1 or 2."""
    if size == 0:
        return rng.choice(leaves), ()
    operator = rng.choice(list(arities))
    left = size - 1 if arities[operator] == 1 else rng.randrange(size)
    sizes = (left, size - 1 - left)[: arities[operator]]
    return operator, tuple(random_term(rng, part, arities, leaves) for part in sizes)


def random_pairs(
    rng: Random, size: int, arities: Mapping[str, int], leaves: Sequence[str]
) -> Iterator[tuple[Term, Term]]:
    """Yields pairs of different random terms, without end."""
    while True:
        left, right = (random_term(rng, size, arities, leaves) for _ in range(2))
        if left != right:
            yield left, right


def written(term: Term) -> str:
    name, arguments = term
    return f"{name}({','.join(map(written, arguments))})" if arguments else name


def value_of(term: Term, operations: Operations[Value], leaves: Mapping[str, Value]) -> Value:
    name, arguments = term
    return operations[name](*(value_of(part, operations, leaves) for part in arguments)) if arguments else leaves[name]


def truth_columns(names: Sequence[str]) -> dict[str, int]:
    """Returns each variable's column of a truth table as the bits of an int. Bitwise operators then fill all rows."""
    rows = range(2 ** len(names))
    return {name: sum(1 << row for row in rows if row >> index & 1) for index, name in enumerate(names)}


def random_identity(
    rng: Random, size: int, operations: Operations[int], variables: str, holds: bool = True
) -> tuple[str, str]:
    """Returns the sides of a random equation over binary Boolean `operations`, which is valid exactly if `holds`."""
    columns = truth_columns(variables)
    for left, right in random_pairs(rng, size, dict.fromkeys(operations, 2), variables):
        if (value_of(left, operations, columns) == value_of(right, operations, columns)) == holds:
            break
    return written(left), written(right)


def clauses(texts: Sequence[str], role: str = "axiom") -> list[str]:
    return [f"cnf({role}_{index}, {role}, {text})." for index, text in enumerate(texts, start=1)]


def formulas(axioms: Sequence[str], conjecture: str) -> list[str]:
    stated = [f"fof(axiom_{index}, axiom, {text})." for index, text in enumerate(axioms, start=1)]
    return [*stated, f"fof(goal, conjecture, {conjecture})."]
