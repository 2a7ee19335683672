"""Reads CSV files as spreadsheets and people write them: with any common separator, a title, or decimal commas."""

import csv
import io
import re
from collections.abc import Iterable, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.text_files import NOT_UTF8, opened

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 2**18  # how far into a file the header is sought
_MARKS = ",."  # decimal marks
_GROUPED = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # as in 1,500: a decimal mark or a thousands separator
_DECIMAL = r"[+-]?\d*[.,]\d+(?:[eE][+-]?\d+)?"
MISSING = ("", "?", "na", "n/a", "nan")


class CsvTable:
    """A CSV file, read from `path` or from `content` if that is given.

    The header is the first line that names all `required` columns, in any case and order. The names of `required` and
    `optional` columns are put in lower case. `frame` holds the cells as text, without blank rows, and is indexed by
    line number. Errors are `InputError`s that name the file and, where possible, the line.
    """

    def __init__(
        self, path: Path, required: Sequence[str], optional: Sequence[str] = (), content: bytes | None = None
    ) -> None:
        self.path = path
        if content is None:
            with opened(path) as file:
                content = file.read()
        try:
            skipped, self._separator, names = self._find_header(content[:_HEAD_BYTES], required)
            # With categories, a column of millions of cells is processed once for each distinct value.
            frame = pd.read_csv(
                io.BytesIO(content),
                sep=self._separator,
                skiprows=skipped,
                header=None,
                dtype="category",
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            ).iloc[1:]
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: {NOT_UTF8}") from error
        except (csv.Error, pd.errors.ParserError) as error:
            raise InputError(f"{path}: {str(error).strip()}") from error
        names = [name.lower() if name.lower() in (*required, *optional) else name for name in names]
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise InputError(f"{path}: line {skipped + 1}: two columns are named {repeated[0]}")
        columns = {name: frame[index].map(str.strip).astype("category") for index, name in enumerate(names) if name}
        self.frame = pd.DataFrame(columns).set_index(frame.index + skipped + 1)
        fence = self.frame.iloc[:, 0] == "```"  # closes a table that was copied from Markdown
        self.frame = self.frame[(self.frame != "").any(axis=1) & ~fence]

    def _find_header(self, head: bytes, required: Sequence[str]) -> tuple[int, str, list[str]]:
        """Returns the number of lines above the header, the separator, and the column names."""
        if b"\0" in head:
            raise InputError(f"{self.path}: {NOT_UTF8}")
        for number, line in enumerate(head.decode("utf-8-sig", errors="replace").splitlines()[:50]):
            for separator in _SEPARATORS:
                names = [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
                if set(required) <= {name.lower() for name in names}:
                    return number, separator, names
        raise InputError(f"{self.path}: found no header with the columns {', '.join(required)}")

    def refuse(self, wrong: Bools, column: str, cause: str) -> None:
        """Raises `InputError` for the first row that `wrong` marks, if any. The message quotes its cell in `column`."""
        if wrong.any():
            line = self.frame.index[np.argmax(wrong)]
            raise InputError(f"{self.path}: line {line}: {column} {self.frame[column][line]!r} {cause}")

    def _texts(self, column: str) -> tuple[Any, Ints]:
        """Returns the column's distinct cells, and each row's index into them."""
        cells = self.frame[column].cat
        codes = cells.codes.to_numpy()
        used = np.bincount(codes, minlength=len(cells.categories)) > 0
        return cells.categories[used].astype(str), (used.cumsum() - 1)[codes]

    def labels(self, column: str, nearby: Set[str]) -> list[str]:
        """Returns a column as text. `1,4` may be a ratio, so it becomes `1.4` only if `nearby` is just the comma.

        `nearby` holds the `decimal_marks` of other columns.
        """
        cells: list[str] = self.frame[column].tolist()
        if self._separator == "," or nearby != {","}:
            return cells
        return [cell.replace(",", ".") if re.fullmatch(_DECIMAL, cell) else cell for cell in cells]

    def decimal_marks(self, columns: Iterable[str]) -> set[str]:
        """Returns the decimal marks that the columns certainly use. An ambiguous cell like `1,500` is no evidence."""
        marks = set()
        for column in columns:
            texts = self._texts(column)[0]
            sure = texts[texts.str.fullmatch(_DECIMAL)]
            if self._separator != ",":
                sure = sure[~sure.str.fullmatch(_GROUPED)]
            marks |= {mark for mark in _MARKS if sure.str.contains(mark, regex=False).any()}
        return marks

    def numbers(self, column: str, nearby: Set[str]) -> Floats:
        """Returns a column as numbers, NaN where missing. A comma is a decimal mark unless it is the separator.

        `nearby` holds the decimal marks of other columns. They decide what `1,500` means if the column's own cells
        do not. A cell that stays ambiguous is refused.
        """
        texts, codes = self._texts(column)
        comma, point = (texts.str.contains(mark, regex=False) for mark in _MARKS)
        if self._separator != ",":
            marks = self.decimal_marks([column]) or nearby
            doubtful = texts.str.fullmatch(_GROUPED) & ((comma & (marks != {","})) | (point & ("," in marks)))
            if doubtful[codes].any():
                text = texts[codes[np.argmax(doubtful[codes])]]
                fix = f"{text[:-4]}{text[-3:]} for thousands, or {text}0 for a fraction"
                self.refuse(doubtful[codes], column, f"is ambiguous; write {fix}, with one decimal mark throughout")
        plain = texts if self._separator == "," else texts.str.replace(",", ".")
        values: Floats = np.asarray(pd.to_numeric(plain, errors="coerce"), float)[codes]
        wrong = ~np.isfinite(values) & ~texts.str.lower().isin(MISSING)[codes]
        self.refuse(wrong, column, "is not a number; write one like 1500.25, with no unit or thousands separator")
        if comma.any():
            self.refuse(point[codes], column, "has a point, but others have commas; use one decimal mark throughout")
        return values
