"""Reading what provers print: SZS status lines, and other patterns that show an answer."""

import re
from dataclasses import dataclass

from slicewise.optimizer.values import SZS_ANSWERS, Status

# Exported scripts use this pattern too, so it must mean the same to Python and to `grep -E`.
SZS_PREFIX = r"^[%#]+ *(\([0-9]+\))? *SZS status +"
SZS_LINE = re.compile(SZS_PREFIX + r"(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Answer:
    """One way in which a prover reports that it has solved a problem."""

    status: Status
    pattern: str  # matches a line of the output, both in Python and in `grep -E`
    exit_codes: tuple[int, ...] | None  # those that confirm the answer; None allows any
    word: str = ""  # the SZS word to report, if the output has none

    def is_in(self, output: str) -> bool:
        return bool(re.search(self.pattern, output, re.MULTILINE))


def szs_answer(status: Status, *exit_codes: int) -> Answer:
    """The `Answer` for the SZS status lines that mean `status`. Without exit codes, any is allowed."""
    words = "|".join(word for word, meaning in SZS_ANSWERS.items() if meaning is status)
    return Answer(status, f"{SZS_PREFIX}({words})([^A-Za-z]|$)", exit_codes or None)


def szs_word(output: str) -> str:
    """The last SZS status that is an answer, else the last of any kind, else "". A portfolio prints one per slice."""
    words = [match[2] for match in SZS_LINE.finditer(output)]
    return ([word for word in words if word in SZS_ANSWERS] or words or [""])[-1]


def last_lines(output: str) -> str:
    """The end of the output as one short line, for error messages."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return " ".join(lines[-3:])[-400:] or "no output"
