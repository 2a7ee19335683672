"""CSV tables as people save them."""

import csv
import gzip
import io
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from optimizer.arrays import Bools, Floats
from optimizer.errors import InputError

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 2**18


class Table:
    """Cells are text. The header is the first line that names all `required` columns, in any case and order."""

    def __init__(
        self, path: Path, required: Sequence[str], optional: Sequence[str] = (), content: bytes | None = None
    ) -> None:
        self.path = path
        try:
            if content is None:
                content = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
            skipped, self._separator, names = self._find_header(content[:_HEAD_BYTES], required)
            # Categories keep the work on a column of millions to its distinct values.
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
            raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
        except (OSError, EOFError, zlib.error, csv.Error, pd.errors.ParserError) as error:
            raise InputError(f"{path}: {str(error).strip()}") from error
        names = [name.lower() if name.lower() in (*required, *optional) else name for name in names]
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise InputError(f"{path}: line {skipped + 1}: two columns are named {repeated[0]}")
        columns = {name: frame[index].map(str.strip).astype("category") for index, name in enumerate(names) if name}
        self.frame = pd.DataFrame(columns).set_index(frame.index + skipped + 1)
        self.frame = self.frame[(self.frame != "").any(axis=1)]

    def _find_header(self, head: bytes, required: Sequence[str]) -> tuple[int, str, list[str]]:
        if b"\0" in head:
            raise InputError(f"{self.path}: not UTF-8 text; save it as UTF-8")
        for number, line in enumerate(head.decode("utf-8-sig", errors="replace").splitlines()[:50]):
            for separator in _SEPARATORS:
                names = [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
                if set(required) <= {name.lower() for name in names}:
                    return number, separator, names
        raise InputError(f"{self.path}: found no header with the columns {', '.join(required)}")

    def refuse(self, wrong: Bools, column: str, cause: str) -> None:
        if wrong.any():
            line = self.frame.index[np.argmax(wrong)]
            raise InputError(f"{self.path}: line {line}: {column} {self.frame[column][line]!r} {cause}")

    def numbers(self, column: str) -> Floats:
        """NaN where a cell is empty. A comma is a decimal mark only where it is not the separator."""
        cells = self.frame[column].cat
        texts, codes = cells.categories.astype(str), cells.codes.to_numpy()
        if self._separator != "," and texts.str.contains(",").any():
            self.refuse(texts.str.contains(".", regex=False)[codes], column, "has a point, but others have commas")
            texts = texts.str.replace(",", ".")
        values: Floats = np.asarray(pd.to_numeric(texts, errors="coerce"), float)[codes]
        missing = texts.str.lower().isin(["", "?", "na", "n/a", "nan"])[codes]
        self.refuse(~np.isfinite(values) & ~missing, column, "is not a number")
        return values
