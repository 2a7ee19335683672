"""Problems of logic and combinatorics. `level` runs from 0 (easy) to 1 (hard)."""

import operator
from itertools import combinations
from random import Random

from slicewise.prover_runner.problems.examples import terms
from slicewise.prover_runner.problems.examples.terms import Example, Operations, clauses, formulas, written


def pigeonhole(rng: Random, level: float) -> Example:
    holes = 3 + int(7 * level)
    crowded = rng.random() < 0.7
    pigeons = range(holes + 1 if crowded else holes)
    texts = [" | ".join(f"in(p{pigeon},h{hole})" for hole in range(holes)) for pigeon in pigeons]
    texts += [f"~ in(p{first},H) | ~ in(p{second},H)" for first, second in combinations(pigeons, 2)]
    rng.shuffle(texts)
    status = "Unsatisfiable" if crowded else "Satisfiable"
    return Example(f"{len(pigeons)} pigeons in {holes} holes", status, clauses(texts))


def graph_colouring(rng: Random, level: float) -> Example:
    nodes = 8 + int(60 * level)
    colourable = rng.random() < 0.6
    planted = [rng.randrange(3) for _ in range(nodes)]  # a colouring that the random edges respect
    allowed = [(a, b) for a, b in combinations(range(nodes), 2) if planted[a] != planted[b]]
    edges = rng.sample(allowed, min(2 * nodes, len(allowed)))
    if not colourable:
        hub, *rim = rng.sample(range(nodes), 6 + 2 * int(6 * level))  # a wheel with an odd rim needs four colours
        edges += [(hub, node) for node in rim] + list(zip(rim, rim[1:] + rim[:1], strict=True))
    texts = ["red(X) | green(X) | blue(X)", *(f"~ edge(X,Y) | ~ {c}(X) | ~ {c}(Y)" for c in ("red", "green", "blue"))]
    texts += [f"edge(n{a},n{b})" for a, b in sorted(edges)]
    return Example("three colours for a graph", "Satisfiable" if colourable else "Unsatisfiable", clauses(texts))


def condensed_detachment(rng: Random, level: float) -> Example:
    operations: Operations[int] = {"i": lambda a, b: ~a | b, "n": operator.invert}
    columns = terms.truth_columns("pqr")
    while True:
        premise, conclusion = (terms.random_term(rng, 1 + int(4 * level), {"i": 2, "n": 1}, "pqr") for _ in range(2))
        claim = ("i", (premise, conclusion))
        if terms.value_of(claim, operations, columns) & 0xFF == 0xFF and premise != conclusion:  # true in all 8 rows
            break
    axioms = ["~ t(i(X,Y)) | ~ t(X) | t(Y)", "t(i(i(X,Y),i(i(Y,Z),i(X,Z))))", "t(i(i(n(X),X),X))", "t(i(X,i(n(X),Y)))"]
    statements = clauses(axioms) + clauses([f"~ t({written(claim)})"], "negated_conjecture")
    return Example("a tautology from Lukasiewicz's axioms", "Unsatisfiable", statements)


def biconditional_chain(rng: Random, level: float) -> Example:
    def chain(names: list[str]) -> str:
        return "".join(f"({name} <=> " for name in names[:-1]) + names[-1] + ")" * (len(names) - 1)

    names = [f"p{index}" for index in range(5 + int(10 * level))]
    statements = formulas([], f"{chain(names)} <=> {chain(rng.sample(names, len(names)))}")
    return Example("the order of a chain of equivalences does not matter", "Theorem", statements)


def knowledge_base(rng: Random, level: float) -> Example:
    topics = 20 + int(500 * level)
    depth = 3 + int(6 * level)
    axioms = []
    for topic in range(topics):
        axioms += [
            f"! [X] : (kind{topic}(X) => kind{topic}(next{topic}(X)))",
            f"! [X,Y,Z] : ((link{topic}(X,Y) & link{topic}(Y,Z)) => link{topic}(X,Z))",
            f"! [X] : (kind{topic}(X) => link{topic}(X,next{topic}(X)))",
            f"kind{topic}(thing{topic})",
        ]
    rng.shuffle(axioms)
    topic = rng.randrange(topics)
    far = f"next{topic}(" * depth + "X" + ")" * depth
    claim = f"! [X] : (kind{topic}(X) => link{topic}(X,{far}))"
    return Example("a short chain among many unrelated axioms", "Theorem", formulas(axioms, claim))
