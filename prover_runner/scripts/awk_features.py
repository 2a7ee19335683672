"""Rough problem features, counted with awk, on which an exported script can branch.

Training runs the same awk program as the script does, so the two always agree.
"""

import subprocess
from pathlib import Path

from slicewise.optimizer.errors import SlicewiseError

_PATTERNS = {
    "clauses": r"cnf[ \t]*\(",
    "first_order": r"fof[ \t]*\(",
    "typed": r"t[fc]f[ \t]*\(",
    "higher_order": r"thf[ \t]*\(",
    "includes": r"include[ \t]*\(",
    "implications": r"<?=>|<=",
    "equations": r"=",
    "disjunctions": r"\|",
    "conjunctions": r"&",
    "negations": r"~",
    "universals": r"![ \t]*\[",
    "existentials": r"\?[ \t]*\[",
    "brackets": r"\(",
}
_PER_HUNDRED_FORMULAS = ("equations", "disjunctions", "existentials", "brackets")
COUNTS = (*_PATTERNS, *(f"{name}_per_100" for name in _PER_HUNDRED_FORMULAS))
PROGRAM = "\n".join(
    [
        '{ sub(/%.*/, "")',
        *(f'  {name} += gsub(/{pattern}/, " ")' for name, pattern in _PATTERNS.items()),
        "}",
        "END { n = clauses + first_order + typed + higher_order; if (!n) n = 1",
        *(f'  printf "%d ", {name}' for name in _PATTERNS),
        *(f'  printf "%d ", 100 * {name} / n' for name in _PER_HUNDRED_FORMULAS),
        "}",
    ]
)


def count(path: Path) -> list[int]:
    """Returns the features that `COUNTS` names, for the file alone and not its includes."""
    with path.open("rb") as file:
        done = subprocess.run(["env", "LC_ALL=C", "awk", PROGRAM], stdin=file, capture_output=True, text=True)
    if done.returncode:
        raise SlicewiseError(f"awk failed on {path}: {done.stderr.strip()}")
    return [int(word) for word in done.stdout.split()]
