"""Reading what provers print: SZS status lines, and other patterns that show an answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from slicewise.optimizer.values import SZS_ANSWERS, Status
from slicewise.prover_runner.problems.languages.statements import formula_name
from slicewise.prover_runner.problems.problem import Problem

# Exported scripts use this pattern too, so it must mean the same to Python and to `grep -E`.
SZS_PREFIX = r"^[%#]+ *(\([0-9]+\))? *SZS status +"
SZS_LINE = re.compile(SZS_PREFIX + r"(\w+)", re.MULTILINE)
# An SMT solver may skip a command that it cannot read, and then answers about another problem. Scripts use this too.
COMPLAINT = r"^[(]error |^; [a-zA-Z][^ ]* line: [0-9]"
_COMPLAINT = re.compile(COMPLAINT, re.MULTILINE)
GAVE_UP_LINE = "% SZS status GaveUp\n"  # takes the place of a model that is no answer
SMT_UNKNOWN = re.compile(r"^unknown\b", re.MULTILINE)
_SMT_SYMBOL = r"\|[^|]*+\||[^\s()|]++"
_CORE = re.compile(rf"^unsat\n\((?!error \"|:)((?:{_SMT_SYMBOL}|\s)*+)\)", re.MULTILINE)
_STEP = re.compile(r"^(?:cnf|fof|tcf|tff|thf)\((?:'[^']*'|[^,]*), *(\w+),(?s:.*?)\)\.$", re.MULTILINE)
# Vampire does not escape an apostrophe in a path, or in an SMT-LIB name.
_SOURCE = re.compile(r"\bfile\('.*?', *(?:'(.*)'|(\w+))\)\)\.\Z")
_SOURCE_FILE = re.compile(r"\bfile\('.*?'(?=, *(?:'((?:[^'\\]|\\.)*)'|(\w+))\))")
_GOALS = ("conjecture", "negated_conjecture", "question")


@dataclass(frozen=True)
class Answer:
    """One way in which a prover reports that it has solved a problem."""

    status: Status
    pattern: str  # matches a line of the output, both in Python and in `grep -E`
    exit_codes: tuple[int, ...] | None  # those that confirm the answer; None allows any
    word: str = ""  # the SZS word to report, if the output has none
    by_aborting: bool = False  # whether it counts although a signal ends the prover

    def is_in(self, output: str) -> bool:
        return bool(re.search(self.pattern, output, re.MULTILINE))


def szs_answer(status: Status, *exit_codes: int) -> Answer:
    """The `Answer` for the SZS status lines that mean `status`. Without exit codes, any is allowed."""
    words = "|".join(word for word, meaning in SZS_ANSWERS.items() if meaning is status)
    return Answer(status, f"{SZS_PREFIX}({words})([^A-Za-z]|$)", exit_codes or None)


SMT_ANSWERS = (
    Answer(Status.PROVED, "^unsat$", None, "Unsatisfiable"),
    Answer(Status.SATISFIABLE, "^sat$", None, "Satisfiable"),
)


def misreading(output: str, answers: Sequence[Answer]) -> str | None:
    """Returns an SMT solver's complaint about its input, if that comes before any verdict."""
    if not (complaint := _COMPLAINT.search(output)):
        return None
    before = output[: complaint.start()]
    has_verdict = SMT_UNKNOWN.search(before) or any(answer.is_in(before) for answer in answers)
    return None if has_verdict else output[complaint.start() :].partition("\n")[0][:400]


def premises_in(output: str, problem: Problem) -> list[str] | None:
    """Returns the names of the axioms in a TSTP derivation, or of those in an unsat core. None if it has neither."""
    if core := _CORE.search(output):
        return [name.strip("|") for name in re.findall(_SMT_SYMBOL, core[1])]
    if not (steps := [(match[1], _SOURCE.search(match[0])) for match in _STEP.finditer(output)]):
        return None
    roles = {source[1] or source[2]: role for role, source in steps if source and role != "type"}
    if problem.is_smtlib:  # Vampire misses a name that follows another attribute, so it may have used any such one
        return [name for name, is_first in problem.names.items() if name in roles or not is_first]
    return [re.sub(r"\\(.)", r"\1", name) for name, role in roles.items() if role not in _GOALS]


def with_sources(output: str, problem: Problem) -> str:
    """Makes the proof of a cut problem name the files that its formulas come from."""
    files = {formula_name(statement): path for statement, path in reversed(problem.sources)}

    def corrected(source: re.Match[str]) -> str:
        path = files.get(re.sub(r"\\(.)", r"\1", source[1] or source[2] or ""), problem.path)
        return "file('" + re.sub(r"['\\]", r"\\\g<0>", str(path)) + "'"

    return _SOURCE_FILE.sub(corrected, output) if files and not problem.is_smtlib else output


def szs_word(output: str) -> str:
    """The last SZS status that is an answer, else the last of any kind, else "". A portfolio prints one per slice."""
    words = [match[2] for match in SZS_LINE.finditer(output)]
    return ([word for word in words if word in SZS_ANSWERS] or words or [""])[-1]


def last_lines(output: str) -> str:
    """The end of the output as one short line, for error messages."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return " ".join(lines[-3:])[-400:] or "no output"
