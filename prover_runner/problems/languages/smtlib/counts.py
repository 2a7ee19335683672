"""SMT-LIB counted as TPTP's typed formulas are, so that both kinds of problem have the same features."""

from itertools import chain

import numpy as np

from slicewise.prover_runner.problems.languages.smtlib.commands import GOAL_COMMANDS, Question, Term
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
_LANGUAGE = word_hash("tff")


def _count(formula: Term, row: list[int], uses: list[tuple[bytes, int]]) -> None:
    """A term is in a formula's place when its depth is 0. Bound names count as variables throughout the formula."""
    waiting: list[tuple[Term, int, int]] = [(formula, 0, 0)]
    bound = set[bytes]()
    while waiting:
        term, depth, nesting = waiting.pop()
        head, *arguments = term or [b"true"] if isinstance(term, list) else [term]
        while isinstance(head, list):  # an indexed or qualified name
            head = head[1] if len(head) > 1 else b"true"
        row[Count.NESTING_DEPTH], row[Count.TERM_DEPTH] = (
            max(row[Count.NESTING_DEPTH], nesting),
            max(row[Count.TERM_DEPTH], depth),
        )
        if head in _BINDERS and len(arguments) == 2:
            pairs = [pair for pair in arguments[0] if isinstance(pair, list) and len(pair) == 2]
            bound.update(name for name, _ in pairs if isinstance(name, bytes))
            row[_BINDERS[head]] += len(pairs)
            row[Count.VARIABLES] += len(pairs) * (head != b"let")
            waiting += [(value, 1, nesting + 1) for _, value in pairs if head == b"let"]
            waiting.append((arguments[1], depth, nesting + 1))
        elif head in (b"!", b"as", b"_"):
            waiting += [(inner, depth, nesting) for inner in arguments[:1]]
        elif head in _CONNECTIVES:
            row[_CONNECTIVES[head]] += 1 if head in (b"not", b"ite") else max(len(arguments) - 1, 0)
            waiting += [
                (inner, depth * (head == b"ite" and place > 0), nesting + 1) for place, inner in enumerate(arguments)
            ]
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
                uses.append((head, 2 * len(arguments) + (not depth)))


def scan_question(question: Question) -> Scan:
    roles, rows, uses = list[str](), list[list[int]](), list[list[tuple[bytes, int]]]()
    for name, terms, _ in question.commands:
        role = _ROLES.get(name) or ("definition" if name.startswith(b"define-fun") else None)
        if role or name.startswith((b"declare-", b"define-")):
            roles.append(role or "type")
            rows.append([0] * len(Count))
            uses.append([])
            if role and terms:
                _count(terms[-1], rows[-1], uses[-1])
    numbers = {symbol: number for number, symbol in enumerate(dict.fromkeys(s for s, _ in chain(*uses)))}
    symbols, signatures = np.array([(numbers[s], signature) for s, signature in chain(*uses)], int).reshape(-1, 2).T
    hashes = {role: word_hash(role) for role in set(roles)}
    return Scan(
        np.full(len(rows), _LANGUAGE),
        np.arange(len(rows)),
        np.array([hashes[role] for role in roles], int),
        np.array(rows, np.int32).reshape(-1, len(Count)),
        symbols,
        signatures.astype(np.int32),
        np.repeat(np.arange(len(rows), dtype=np.int32), [len(used) for used in uses]),
        (),
        0,
    )
