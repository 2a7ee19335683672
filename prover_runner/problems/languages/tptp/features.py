"""Computes a problem's syntactic features from the counts of its files.

All features derive from integer sums and maxima, so reordering formulas or renaming symbols cannot change them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from slicewise.prover_runner.problems.languages.tptp.scanner import LANGUAGES, Count, Scan, Selection
from slicewise.prover_runner.problems.languages.tptp.tokenizer import word_hash

# The feature that counts the formulas of each role.
_ROLES = {
    "conjecture": "conjectures",
    "negated_conjecture": "negated_conjectures",
    "hypothesis": "hypotheses",
    "definition": "definitions",
    "type": "type_declarations",
}
_HASHES = {word: word_hash(word) for word in (*_ROLES, "question", *LANGUAGES)}
_DEPTHS = (Count.TERM_DEPTH, Count.NESTING_DEPTH)
_GOAL_COUNTS = (Count.ATOMS, Count.EQUALITY_ATOMS, Count.VARIABLES)
_SIGNATURE_BITS = 16
_SIGNATURE_MASK = 2**_SIGNATURE_BITS - 1


@dataclass(frozen=True)
class Summary:
    """One file's contribution to the features. A symbol is its name's hash, with its signature in the low bits."""

    sums: dict[str, int]
    maxima: dict[str, int]
    symbols: NDArray[np.int64]  # distinct
    occurrences: NDArray[np.int64]  # of each of `symbols`
    goal_symbols: NDArray[np.int64]  # with repeats


def summarise(scan: Scan, selection: Selection) -> Summary:
    """Totals the counts of the selected formulas of one file."""
    kept = np.ones(len(scan.name), bool) if selection is None else np.isin(scan.name, list(selection))
    roles = np.where(scan.role == _HASHES["question"], _HASHES["conjecture"], scan.role)
    is_goal = kept & ((roles == _HASHES["conjecture"]) | (roles == _HASHES["negated_conjecture"]))
    counts = scan.counts[kept]
    atoms = counts[:, Count.ATOMS]
    equalities = counts[:, Count.EQUALITY_ATOMS]
    positive = atoms - counts[:, Count.NEGATIVE_ATOMS]
    clause = scan.language[kept] == _HASHES["cnf"]
    kinds = {
        **{f"{name}_formulas": scan.language[kept] == _HASHES[name] for name in LANGUAGES},
        **{feature: roles[kept] == _HASHES[name] for name, feature in _ROLES.items()},
        "unit_formulas": atoms == 1,
        "unit_equalities": (atoms == 1) & (equalities == 1),
        "ground_formulas": (atoms > 0) & (counts[:, Count.VARIABLES] == 0),
        "equational_formulas": equalities > 0,
        "non_horn_clauses": clause & (positive > 1),
        "negative_clauses": clause & (positive == 0),
        "positive_clauses": clause & (positive == atoms),
    }
    totals = counts.sum(axis=0).tolist()
    largest = counts.max(axis=0, initial=0).tolist()
    goal_totals = scan.counts[is_goal].sum(axis=0).tolist()
    sums = {
        "formulas": len(counts),
        **{name: int(np.count_nonzero(mask)) for name, mask in kinds.items()},
        **{count.name.lower(): totals[count] for count in Count},
        **{f"goal_{count.name.lower()}": goal_totals[count] for count in _GOAL_COUNTS},
    }
    maxima = {f"max_{count.name.lower()}": largest[count] for count in (Count.ATOMS, Count.VARIABLES, *_DEPTHS)}
    keys = scan.symbol << _SIGNATURE_BITS | scan.signature & _SIGNATURE_MASK
    symbols, occurrences = np.unique(keys[kept[scan.formula]], return_counts=True)
    return Summary(sums, maxima, symbols, occurrences, keys[is_goal[scan.formula]])


def _symbol_features(parts: Sequence[Summary]) -> dict[str, int]:
    symbols, position = np.unique(np.concatenate([part.symbols for part in parts]), return_inverse=True)
    occurrences = np.bincount(position, np.concatenate([part.occurrences for part in parts]))
    arity, is_predicate = np.divmod(symbols & _SIGNATURE_MASK, 2)
    functions = arity[is_predicate == 0]
    predicates = arity[is_predicate == 1]
    features = {
        "predicates": len(predicates),
        "propositions": np.count_nonzero(predicates == 0),
        "max_predicate_arity": predicates.max(initial=0),
        "functions": len(functions),
        "constants": np.count_nonzero(functions == 0),
        "unary_functions": np.count_nonzero(functions == 1),
        "max_function_arity": functions.max(initial=0),
        "arity_sum": arity.sum(),
        "symbols_used_once": np.count_nonzero(occurrences == 1),
        "max_symbol_occurrences": occurrences.max(initial=0),
        "goal_symbols": len(set(np.concatenate([part.goal_symbols for part in parts]).tolist())),
    }
    return {name: int(value) for name, value in features.items()}


def features(parts: Sequence[Summary]) -> dict[str, float]:
    """Returns a problem's features by name. `parts` has the summary of its own file first, then those of includes."""
    sums: Counter[str] = Counter()
    for part in parts:
        sums.update(part.sums)
    depth_sums = {depth.name.lower(): sums.pop(depth.name.lower()) for depth in _DEPTHS}
    counts = {**sums, **{name: max(part.maxima[name] for part in parts) for name in parts[0].maxima}}
    counts |= _symbol_features(parts)
    counts["included_formulas"] = sums["formulas"] - parts[0].sums["formulas"]
    formulas = max(sums["formulas"] - sums["type_declarations"], 1)
    return {
        **counts,
        **{f"mean_{name}": total / formulas for name, total in depth_sums.items()},
        "mean_atoms": sums["atoms"] / formulas,
        "mean_variables": sums["variables"] / formulas,
        "unit_share": sums["unit_formulas"] / formulas,
        "ground_share": sums["ground_formulas"] / formulas,
        "equality_share": sums["equality_atoms"] / max(sums["atoms"], 1),
        "goal_symbol_share": counts["goal_symbols"] / max(counts["predicates"] + counts["functions"], 1),
    }
