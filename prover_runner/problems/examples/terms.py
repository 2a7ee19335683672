"""What the generators share: an example, and random terms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

Term = tuple[str, tuple["Term", ...]]
Value = TypeVar("Value")


@dataclass(frozen=True)
class Example:
    about: str
    status: str  # an SZS word, known from how it was built
    statements: Sequence[str]


def random_term(rng: Random, size: int, arities: Mapping[str, int], leaves: Sequence[str]) -> Term:
    """A term with `size` operators."""
    if size == 0:
        return rng.choice(leaves), ()
    operator = rng.choice(list(arities))
    left = size - 1 if arities[operator] == 1 else rng.randrange(size)
    sizes = (left, size - 1 - left)[: arities[operator]]
    return operator, tuple(random_term(rng, part, arities, leaves) for part in sizes)


def random_pairs(
    rng: Random, size: int, arities: Mapping[str, int], leaves: Sequence[str]
) -> Iterator[tuple[Term, Term]]:
    while True:
        left, right = (random_term(rng, size, arities, leaves) for _ in range(2))
        if left != right:
            yield left, right


def written(term: Term) -> str:
    name, arguments = term
    return f"{name}({','.join(map(written, arguments))})" if arguments else name


def value_of(term: Term, operations: Mapping[str, Callable[..., Value]], leaves: Mapping[str, Value]) -> Value:
    name, arguments = term
    return operations[name](*(value_of(part, operations, leaves) for part in arguments)) if arguments else leaves[name]


def truth_columns(names: Sequence[str]) -> dict[str, int]:
    """Each name's column of a truth table, as bits."""
    rows = range(2 ** len(names))
    return {name: sum(1 << row for row in rows if row >> index & 1) for index, name in enumerate(names)}


def clauses(texts: Sequence[str], role: str = "axiom") -> list[str]:
    return [f"cnf({role}_{index}, {role}, {text})." for index, text in enumerate(texts, start=1)]


def formulas(axioms: Sequence[str], conjecture: str) -> list[str]:
    stated = [f"fof(axiom_{index}, axiom, {text})." for index, text in enumerate(axioms, start=1)]
    return [*stated, f"fof(goal, conjecture, {conjecture})."]
