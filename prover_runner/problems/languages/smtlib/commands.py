"""Parses an SMT-LIB script into its query: the commands that are in force at its only `check-sat`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Status
from slicewise.prover_runner.problems.files import MAX_DEPTH
from slicewise.prover_runner.problems.languages.statements import Role, Statement

# A bracket, a comment, a string, a quoted symbol, a word, or the start of a quotation that never ends.
_TOKEN = re.compile(rb'[()]|;[^\n]*|"(?:[^"]|"")*+"|\|[^|]*+\||[^\s()";|]+|["|]')
_GOAL_NAME = re.compile(rb":named\s+\|?conjecture")  # as Sledgehammer writes it, and Vampire reads it
_NEGATION = re.compile(rb"(\( ! )?\( not\b(?!\S)")
_ANSWERS = {b"unsat": Status.PROVED, b"sat": Status.SATISFIABLE}
_REASONS = {b"get-unsat-core": Status.PROVED, b"get-model": Status.SATISFIABLE}
_OUTPUT = (b"echo", b"eval", b"get-")  # prefixes of the commands that only ask for output
_OUTPUT_OPTIONS = (b":print-success", b":regular-output-channel", b":diagnostic-output-channel", b":verbosity")
_NEED_REWRITING = (b"push", b"pop", b"reset", b"reset-assertions", b"check-sat-assuming", b"check-sat-using")
_OLD_NAME_OF_ALL = [b"set-logic", b"ALL_SUPPORTED"]  # Why3's drivers for CVC4 write it, and cvc5 refuses it
GOAL_COMMANDS = (b"assert-not", b"assert-synth")  # Vampire's extensions

Term = bytes | list["Term"]


class Command(NamedTuple):
    name: bytes
    terms: list[Term]  # the arguments
    text: bytes  # the whole command, as it was written

    def is_plainly_named(self, label: bytes) -> bool:
        """Whether it is an assertion whose first attribute is this name."""
        return bool(self.terms) and self.terms[0][:1] == [b"!"] and self.terms[0][2:4] == [b":named", label]

    @property
    def is_status(self) -> bool:
        """Whether it states the expected answer, which need not be that of a subproblem."""
        return self.terms[:1] == [b":status"]

    def around_name(self) -> tuple[bytes, bytes]:
        """Returns the text of an assertion that has one more name, before and after the place for that."""
        body = next(word.end() for word in _TOKEN.finditer(self.text) if word[0].strip(b"|") == b"assert")
        return b"(assert (! %b\n :named " % self.text[body:-1], b"))\n"

    def labels(self) -> list[bytes]:
        """Returns the names that `:named` gives to its terms."""
        symbols = symbols_in(self.text) if b":named" in self.text else []
        return [label for keyword, label in pairwise(symbols) if keyword == b":named"]


@dataclass(frozen=True)
class Query:
    """What a script asks a solver to check, after all `push`, `pop` and `reset` commands have been applied."""

    commands: list[Command]
    expected: Status | None  # from `:status`
    runs_as_is: bool  # a prover that ignores scopes can be given the original script; otherwise it needs `text()`
    requests: frozenset[bytes] = frozenset()  # the names of the commands after the `check-sat`
    assumed: int = 0  # so many of the last commands stand for the terms of a `check-sat-assuming`

    def text(self) -> bytes:
        return b"".join(command.text + b"\n" for command in self.commands) + b"(check-sat)\n"

    def traits(self) -> dict[str, Any]:
        """Returns the fields of `Problem` that are special to SMT-LIB."""
        names = [(label, command) for command in self.commands for label in command.labels()]
        assumptions = self.commands[len(self.commands) - self.assumed :]
        return {
            "is_smtlib": True,
            "has_datatypes": any(b"datatype" in command.name for command in self.commands),
            "has_bit_vectors": any(b"BitVec" in command.text for command in self.commands),
            "names": {label.decode(errors="replace"): command.is_plainly_named(label) for label, command in names},
            "assumptions": tuple(c.text[len(b"(assert ") : -1].decode(errors="replace") for c in assumptions),
            "asks_why": tuple(status for request, status in _REASONS.items() if request in self.requests),
        }

    def _goals(self) -> tuple[list[Command], list[Command]]:
        """Returns the assertions that are marked as goals, and the last assertion."""
        assertions = [command for command in self.commands if command.name in (b"assert", *GOAL_COMMANDS)]
        return [c for c in assertions if c.name in GOAL_COMMANDS or _GOAL_NAME.search(c.text)], assertions[-1:]

    def plain_goals(self) -> list[Command]:
        """Returns the assertions that are marked as goals, or else the last one if it is a negation, as Why3's is."""
        marked, last = self._goals()
        return marked or [command for command in last if _NEGATION.match(b" ".join(tokens_in(command.text)[2:6]))]

    def statements(self) -> list[Statement]:
        """Returns the commands with their roles. If none is marked as the goal, the last assertion is taken for it."""
        marked, last = self._goals()
        goals = marked or last
        found = []
        for command in self.commands:
            text = command.text + b"\n"
            content = b"" if command.name.startswith(b"set-") else b" ".join(tokens_in(text))
            if any(command is goal for goal in goals):
                found.append(Statement(Role.GOAL, text, content))
            elif command.name == b"assert":
                found.append(Statement(Role.PREMISE, text, content, command.around_name()))
            elif not command.is_status:
                found.append(Statement(Role.DECLARATION, text, content))
        return found


def tokens_in(text: bytes) -> list[bytes]:
    return [token for token in _TOKEN.findall(text) if not token.startswith(b";")]


def symbols_in(text: bytes) -> list[bytes]:
    """Returns all tokens but brackets, with quoted symbols unquoted."""
    return [token.strip(b"|") for token in tokens_in(text) if token not in (b"(", b")")]


def _error(text: bytes, offset: int, cause: str) -> InputError:
    line = text.count(b"\n", 0, offset) + 1
    return InputError(f"line {line}: {cause}")


def _commands(text: bytes) -> Iterator[tuple[list[Term], int, int]]:
    """Yields each top-level S-expression, with the offsets of its start and its end."""
    stack: list[list[Term]] = []
    start = 0
    for match in _TOKEN.finditer(text):
        if (token := match[0]) == b"(":
            start = start if stack else match.start()
            stack.append([])
            if len(stack) > MAX_DEPTH:
                raise _error(text, start, f"brackets nest deeper than the limit of {MAX_DEPTH}")
        elif token.startswith(b";"):
            continue
        elif not stack:
            raise _error(text, match.start(), "expected a command in brackets")
        elif token in (b'"', b"|"):
            raise _error(text, match.start(), "a quotation that never ends")
        elif token != b")":
            stack[-1].append(token[1:-1] if token.startswith(b"|") and len(token) > 2 else token)
        elif len(stack) > 1:
            stack[-2].append(stack.pop())
        else:
            yield stack.pop(), start, match.end()
    if stack:
        raise _error(text, start, "a bracket that is never closed")


def _assumed(command: bytes) -> Iterator[bytes]:
    """Yields the terms in the list of a `check-sat-assuming`, as they were written."""
    depth = start = 0
    for match in _TOKEN.finditer(command):
        start = match.start() if depth == 2 else start
        depth += (match[0] == b"(") - (match[0] == b")")
        if depth == 2 and not match[0].startswith((b"(", b";")):
            yield command[start : match.end()]


def read_query(text: bytes) -> Query:
    """Returns the query of a script. Raises `InputError`, with the line, if it is malformed or has a second query."""
    live: list[Command] = []  # the commands that are in force
    scopes: list[tuple[int, int]] = []  # for each open `push`: the length of `live` at the time, and its open levels
    expected = None
    runs_as_is = True
    requests = set()
    assumed = 0
    asked = keeps_declarations = False

    def drop_from(first: int) -> None:
        lasting = (b"set-", b"declare-", b"define-") if keeps_declarations else (b"set-",)
        live[first:] = [command for command in live[first:] if command.name.startswith(lasting)]

    for terms, start, end in _commands(text):
        if not terms or not isinstance(name := terms[0], bytes):
            raise _error(text, start, "expected the name of a command")
        if name == b"exit":
            break
        if asked:
            if name.startswith(b"check-sat"):
                raise _error(text, start, "a second check-sat, and a schedule answers one question; split the file")
            # Their output could pass for an answer, and with `get-unsat-core` Vampire prints no proof.
            runs_as_is &= name == b"get-info"
            requests.add(name)
            continue
        if name in (b"push", b"pop"):
            if not isinstance(count := (terms[1:] or [b"1"])[0], bytes) or not (count.isdigit() and len(count) < 10):
                raise _error(text, start, f"{name.decode()} takes a number of levels")
            levels = int(count)
            if name == b"push" and levels:
                scopes.append((len(live), levels))
            while name == b"pop" and levels > 0:
                if not scopes:
                    raise _error(text, start, "a pop without its push")
                first, pushed = scopes.pop()
                drop_from(first)
                if pushed > levels:
                    scopes.append((first, pushed - levels))
                levels -= pushed
        elif name == b"reset":
            live, scopes = [], []
            expected = None
            keeps_declarations = False
        elif name == b"reset-assertions":
            drop_from(0)
            scopes = []
        elif name in (b"check-sat", b"check-sat-using"):  # the latter is z3's, with a tactic
            asked = True
        elif name == b"check-sat-assuming":
            if len(terms) != 2 or not isinstance(terms[1], list):
                raise _error(text, start, "check-sat-assuming takes one list of terms")
            written = zip(terms[1], _assumed(text[start:end]), strict=True)
            live += [Command(b"assert", [term], b"(assert %b)" % own) for term, own in written]
            assumed = len(terms[1])
            asked = True
        elif terms == _OLD_NAME_OF_ALL:
            live.append(Command(name, [b"ALL"], b"(set-logic ALL)"))
            runs_as_is = False
        elif name == b"set-option" and terms[1:2] and terms[1] in _OUTPUT_OPTIONS:
            runs_as_is = False
        elif not name.startswith(_OUTPUT):
            live.append(Command(name, terms[1:], text[start:end]))
        if terms[:2] == [b"set-info", b":status"] and isinstance(terms[-1], bytes):
            expected = _ANSWERS.get(terms[-1])
        keeps_declarations |= terms == [b"set-option", b":global-declarations", b"true"]
        # Vampire skips `get-info`.
        runs_as_is &= name == b"get-info" or not (name in _NEED_REWRITING or name.startswith(_OUTPUT))
    return Query(live, expected, runs_as_is and asked, frozenset(requests), assumed)
