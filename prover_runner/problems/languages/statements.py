"""A problem as a list of statements in either language, from which parts of it are written out."""

import hashlib
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple


class Role(Enum):
    DECLARATION = auto()  # types, symbols and options, which every part of the problem keeps
    PREMISE = auto()
    GOAL = auto()


class Statement(NamedTuple):
    role: Role
    text: bytes
    content: bytes  # the same however it is named, laid out or commented; empty if it says nothing
    around_name: tuple[bytes, bytes] | None = None  # its text before and after a new name, if it can take one

    def named(self, name: bytes) -> bytes:
        return name.join(self.around_name) if self.around_name else self.text


def fingerprint(statements: Iterable[Statement]) -> bytes:
    """Equal for problems that differ only in comments, layout, the names and order of formulas, or includes."""
    parts = {
        (statement.role is Role.GOAL, hashlib.sha256(statement.content).digest())
        for statement in statements
        if statement.content
    }
    return hashlib.sha256(repr(sorted(parts)).encode()).digest()
