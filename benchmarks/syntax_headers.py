"""Compares the features with the `Syntax` headers of TPTP problems.

Usage: python benchmarks/syntax_headers.py TPTP_FOLDER
For each language and count, it prints how many problems agree, and up to four that differ as `NAME header/ours`.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from slicewise.prover_runner.problems.sets.discovery import collect, find_problems

HEADER_COUNTS = {
    "formulas": r"Number of (?:formulae|clauses)\s*:\s*(\d+)",
    "atoms": r"Number of (?:atoms|literals)\s*:\s*(\d+)",
    "equality_atoms": r"Number of (?:atoms|literals)\s*:.*?(\d+) equ",
    "variables": r"Number of variables\s*:\s*(\d+)",
    "functions": r"Number of functors\s*:\s*(\d+)",
    "max_term_depth": r"Maximal term depth\s*:\s*(\d+)",
}


def main(folder):
    collection = collect(find_problems([Path(folder)]))
    print("skipped:", collection.skipped)
    compared = defaultdict(int)
    differing = defaultdict(list)
    for problem in collection.problems:
        text = problem.path.read_text(errors="replace")
        language = next(name for name in ("thf", "tff", "tcf", "fof", "cnf") if problem.features[f"{name}_formulas"])
        kind = language, "includes" if problem.features["included_formulas"] else "alone"
        for feature, pattern in HEADER_COUNTS.items():
            if stated := re.search(pattern, text):
                compared[*kind, feature] += 1
                if int(stated[1]) != problem.features[feature]:
                    differing[*kind, feature].append(f"{problem.path.stem} {stated[1]}/{problem.features[feature]}")
    for key, count in sorted(compared.items()):
        print(*key, f"{count - len(differing[key])}/{count}", *differing[key][:4], sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
