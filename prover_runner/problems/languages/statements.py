"""The statements of a TPTP or SMT-LIB problem in one form, for comparing problems and writing out subproblems."""

import hashlib
import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

_BLANKS = rb"(?:\s|[%#][^\n]*+|/\*.*?\*/)*+"
_NAME = re.compile(rb"\w+%b\(%b(?:'((?:[^'\\]|\\.)*)'|([^\s%%/,]+))" % (_BLANKS, _BLANKS), re.DOTALL)
LABEL = b"slicewise_%d"  # a premise's name, by which it can be found in any proof format


class Role(Enum):
    DECLARATION = auto()  # types, symbols and options, which every subproblem keeps
    PREMISE = auto()
    GOAL = auto()


class Statement(NamedTuple):
    """One TPTP formula or SMT-LIB command."""

    role: Role
    text: bytes  # in the problem's language
    content: bytes  # for comparing: independent of name, layout and comments; empty for SMT-LIB's `set-` commands
    around_name: tuple[bytes, bytes] | None = None  # for a premise, the text before and after the place for a name

    def named(self, name: bytes) -> bytes:
        """Returns the text of a premise with this name. Any other statement keeps its text."""
        return name.join(self.around_name) if self.around_name else self.text


def formula_name(statement: bytes) -> str:
    """Returns the name of a TPTP formula, without quotes."""
    match = _NAME.match(statement)
    return re.sub(rb"\\(.)", rb"\1", match[1] or match[2] or b"").decode(errors="replace") if match else ""


def labels_in(proof: str) -> set[int]:
    """Returns the number of each `LABEL` that occurs."""
    return {int(number) for number in re.findall(r"slicewise_(\d+)", proof)}


def fingerprint(statements: Iterable[Statement]) -> bytes:
    """Returns a hash that ignores comments, layout, the names and order of formulas, and the division into files."""
    meaningful = (statement for statement in statements if statement.content)
    parts = {(statement.role is Role.GOAL, hashlib.sha256(statement.content).digest()) for statement in meaningful}
    return hashlib.sha256(repr(sorted(parts)).encode()).digest()
