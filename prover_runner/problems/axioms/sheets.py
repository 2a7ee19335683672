"""One file as it is read for cutting: its statements, and the terms of each."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.relevance.formulas import Formulas
from slicewise.prover_runner.problems.languages.tptp.scanner import Include, Selection
from slicewise.prover_runner.problems.languages.tptp.tokenizer import word_hash


def name_word(name: str) -> int:
    """Returns the hash that a name has as a TPTP token."""
    return word_hash(name.replace("\\", "\\\\").replace("'", "\\'"))


class Sheet(ABC):
    """`formulas` has a row for each statement that is not an include."""

    formulas: Formulas
    name_words: Ints  # by row, as `name_word` gives them
    includes: Sequence[tuple[int, Include]] = ()  # each with the number of rows before it
    ending = b""  # follows the last statement of a problem

    @abstractmethod
    def statements(self, rows: Ints, labels: Sequence[bytes]) -> list[bytes]:
        """Returns the rows' texts. An axiom may be given one of the `labels`, by which a proof then names it."""

    @abstractmethod
    def name(self, row: int) -> str | None:
        """Returns a row's name, without quotes."""

    def selected(self, rows: Ints, selection: Selection) -> Ints:
        """Returns those of the rows that an include with this selection brings in."""
        return rows
