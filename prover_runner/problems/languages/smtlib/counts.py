"""Counts an SMT-LIB query as if it were TFF, so that problems in both languages have the same features."""

from collections.abc import Iterator

import numpy as np

from slicewise.prover_runner.problems.languages.smtlib.commands import GOAL_COMMANDS, Query, Term
from slicewise.prover_runner.problems.languages.tptp.scanner import Count, Scan
from slicewise.prover_runner.problems.languages.tptp.tokenizer import word_hash

_CONNECTIVES = {
    b"not": Count.NEGATIONS,
    b"or": Count.DISJUNCTIONS,
    b"and": Count.CONJUNCTIONS,
    b"=>": Count.IMPLICATIONS,
    b"xor": Count.OTHER_CONNECTIVES,
    b"ite": Count.CONDITIONALS,
}
_BINDERS = {b"forall": Count.UNIVERSAL_VARIABLES, b"exists": Count.EXISTENTIAL_VARIABLES, b"let": Count.CONDITIONALS}
_ARITHMETIC = set(b"+ - * / div mod abs < <= > >= to_real to_int is_int".split())
_ROLES = {b"assert": "axiom", b"assert-claim": "axiom"} | dict.fromkeys(GOAL_COMMANDS, "conjecture")


def _count(formula: Term, row: list[int]) -> Iterator[tuple[bytes, int]]:
    """Adds a formula's counts to `row`, and yields (symbol, signature) for each occurrence of a symbol.

    A subterm of term depth 0 is in formula position, and so is an atom. Scopes are not tracked: once a name has been
    seen bound, it counts as a variable in the rest of the traversal.
    """
    waiting: list[tuple[Term, int, int]] = [(formula, 0, 0)]  # (subterm, term depth, nesting of connectives)
    bound = set[bytes]()
    while waiting:
        term, depth, nesting = waiting.pop()
        head, *arguments = (term or [b"true"]) if isinstance(term, list) else [term]
        while isinstance(head, list):  # an indexed or qualified name
            head = head[1] if len(head) > 1 else b"true"
        row[Count.NESTING_DEPTH] = max(row[Count.NESTING_DEPTH], nesting)
        row[Count.TERM_DEPTH] = max(row[Count.TERM_DEPTH], depth)
        if head in _BINDERS and len(arguments) == 2:
            pairs = [pair for pair in arguments[0] if isinstance(pair, list) and len(pair) == 2]
            bound.update(name for name, _ in pairs if isinstance(name, bytes))
            row[_BINDERS[head]] += len(pairs)
            if head == b"let":
                waiting += [(value, 1, nesting + 1) for _, value in pairs]
            else:
                row[Count.VARIABLES] += len(pairs)
            waiting.append((arguments[1], depth, nesting + 1))
        elif head in (b"!", b"as", b"_"):
            waiting += [(inner, depth, nesting) for inner in arguments[:1]]
        elif head in _CONNECTIVES:
            row[_CONNECTIVES[head]] += 1 if head in (b"not", b"ite") else max(len(arguments) - 1, 0)
            for place, inner in enumerate(arguments):
                is_branch = head == b"ite" and place > 0  # may be a term, unlike the other arguments of connectives
                waiting.append((inner, depth if is_branch else 0, nesting + 1))
        else:
            waiting += [(inner, depth + 1, nesting) for inner in arguments]
            equation = head in (b"=", b"distinct")
            if head in bound:
                row[Count.VARIABLE_OCCURRENCES] += 1
                continue
            row[Count.ATOMS if equation or not depth else Count.FUNCTION_OCCURRENCES] += 1
            row[Count.EQUALITY_ATOMS] += equation
            row[Count.ARITHMETIC_OCCURRENCES] += head in _ARITHMETIC
            row[Count.NUMERALS] += head[:1].isdigit()
            if not equation and head not in (b"true", b"false"):
                yield head, 2 * len(arguments) + (not depth)


def scan_query(query: Query) -> Scan:
    """Returns the counts of a query. An assertion counts as an axiom, and a declaration as a type declaration."""
    roles = []
    rows: list[list[int]] = []
    numbers: dict[bytes, int] = {}  # of the symbols, in place of TPTP's word hashes
    occurrences = []  # (symbol, signature, formula)
    for name, terms, _ in query.commands:
        role = _ROLES.get(name) or ("definition" if name.startswith(b"define-fun") else None)
        if role or name.startswith((b"declare-", b"define-")):
            row = [0] * len(Count)
            if role and terms:
                for symbol, signature in _count(terms[-1], row):
                    occurrences.append((numbers.setdefault(symbol, len(numbers)), signature, len(rows)))
            roles.append(role or "type")
            rows.append(row)
    symbols, signatures, formulas = np.array(occurrences, int).reshape(-1, 3).T
    hashes = {role: word_hash(role) for role in set(roles)}
    return Scan(
        language=np.full(len(rows), word_hash("tff")),
        name=np.arange(len(rows)),
        role=np.array([hashes[role] for role in roles], int),
        counts=np.array(rows, np.int32).reshape(-1, len(Count)),
        symbol=symbols,
        signature=signatures.astype(np.int32),
        formula=formulas.astype(np.int32),
    )
