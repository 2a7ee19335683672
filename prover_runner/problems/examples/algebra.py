"""Identities of groups, rings, lattices and sets. `level` runs from 0 (easy) to 1 (hard)."""

import operator
from functools import cache
from random import Random

from slicewise.prover_runner.problems.examples import terms
from slicewise.prover_runner.problems.examples.terms import Example, Operations, Term, clauses, formulas, written

_GROUP = ["mul(mul(X,Y),Z) = mul(X,mul(Y,Z))", "mul(e,X) = X", "mul(inv(X),X) = e"]
_LATTICE = [
    text.format(f=f, g=g)
    for f, g in (("meet", "join"), ("join", "meet"))
    for text in ("{f}(X,Y) = {f}(Y,X)", "{f}({f}(X,Y),Z) = {f}(X,{f}(Y,Z))", "{f}(X,{g}(X,Y)) = X")
]
RING = [
    "add(X,Y) = add(Y,X)",
    "add(add(X,Y),Z) = add(X,add(Y,Z))",
    "add(zero,X) = X",
    "add(neg(X),X) = zero",
    "mul(mul(X,Y),Z) = mul(X,mul(Y,Z))",
    "mul(X,add(Y,Z)) = add(mul(X,Y),mul(X,Z))",
    "mul(add(X,Y),Z) = add(mul(X,Z),mul(Y,Z))",
]
_SETS = [
    "! [A,B] : (subset(A,B) <=> ! [X] : (in(X,A) => in(X,B)))",
    "! [A,B] : (A = B <=> (subset(A,B) & subset(B,A)))",
    "! [X,A,B] : (in(X,union(A,B)) <=> (in(X,A) | in(X,B)))",
    "! [X,A,B] : (in(X,inter(A,B)) <=> (in(X,A) & in(X,B)))",
    "! [X,A,B] : (in(X,minus(A,B)) <=> (in(X,A) & ~ in(X,B)))",
    "! [X,A,B] : (in(X,symdiff(A,B)) <=> (in(X,A) <~> in(X,B)))",
]
_SET_OPERATIONS: Operations[int] = {
    "union": operator.or_,
    "inter": operator.and_,
    "minus": lambda a, b: a & ~b,
    "symdiff": operator.xor,
}


def equational_problem(about: str, axioms: list[str], left: str, right: str, holds: bool = True) -> Example:
    """Returns the CNF problem of proving `left = right`. `holds` says whether that follows from the axioms."""
    statements = clauses(axioms) + clauses([f"{left} != {right}"], "negated_conjecture")
    return Example(about, "Unsatisfiable" if holds else "Satisfiable", statements)


def group_identity(rng: Random, level: float) -> Example:
    sizes = (rng.randint(0, 1 + int(3 * level)) for _ in range(2))
    left, right = (written(terms.random_term(rng, size, {"mul": 2, "inv": 1}, "abc")) for size in sizes)
    axioms = [*_GROUP, "comm(X,Y) = mul(inv(X),mul(inv(Y),mul(X,Y)))"]
    if level < 0.2:
        return equational_problem("a group of exponent 2 is abelian", [*axioms, "mul(X,X) = e"], f"comm({left},d)", "e")
    if rng.random() < 0.3:
        return equational_problem("a group need not be abelian", axioms, f"comm(mul(f,{left}),d)", "e", holds=False)
    commutator = f"comm(comm({left},mul(d,{right})),mul(d,{right}))"
    return equational_problem("a group of exponent 3 is 2-Engel", [*axioms, "mul(X,mul(X,X)) = e"], commutator, "e")


def boolean_ring_identity(rng: Random, level: float) -> Example:
    constants = "abc" if level < 0.5 else "abcd"
    left, right = terms.random_identity(rng, 3 + int(9 * level), {"add": operator.xor, "mul": operator.and_}, constants)
    return equational_problem("an identity of Boolean rings", [*RING, "mul(X,X) = X"], left, right)


@cache
def _below(lower: Term, upper: Term) -> bool:
    """Whether `lower <= upper` holds in every lattice, by Whitman's algorithm."""
    if lower[0] == "join":
        return all(_below(part, upper) for part in lower[1])
    if upper[0] == "meet":
        return all(_below(lower, part) for part in upper[1])
    return (
        lower == upper or any(_below(part, upper) for part in lower[1]) or any(_below(lower, part) for part in upper[1])
    )


def lattice_inequality(rng: Random, level: float) -> Example:
    holds = rng.random() < 0.8
    pairs = terms.random_pairs(rng, 4 + int(12 * level), {"meet": 2, "join": 2}, "abcd")
    lower, upper = next(pair for pair in pairs if _below(*pair) == holds)
    meet = written(("meet", (lower, upper)))
    return equational_problem("an inequality of lattices", _LATTICE, meet, written(lower), holds)


def set_identity(rng: Random, level: float) -> Example:
    holds = rng.random() < 0.85
    left, right = terms.random_identity(rng, 2 + int(5 * level), _SET_OPERATIONS, "ABC", holds)
    statements = formulas(_SETS, f"! [A,B,C] : {left} = {right}")
    return Example("an identity of sets, from their members", "Theorem" if holds else "CounterSatisfiable", statements)
