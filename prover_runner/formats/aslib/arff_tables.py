"""Reads and writes the ARFF files of an ASlib scenario. Each row starts with an instance and a repetition."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.formats.run_sets import find_file
from slicewise.prover_runner.text_files import opened

ID = "instance_id"
REPETITION = "repetition"


def read_table(folder: Path, name: str, *required: str, skipped: str | None = None) -> Any:
    """Returns a data frame with lower-case column names and the path in `attrs`, or None if the file is absent.

    `required` names columns that it must have. Rows whose runstatus is `skipped` are left out. There can be many
    millions of those, so they are dropped before parsing where the line's ending shows the status.
    """
    if (path := find_file(folder, name)) is None:
        return None
    try:
        with opened(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            ending = f",{skipped}\n"
            content = arff.load(("" if line.endswith(ending) else line for line in file) if skipped else file)
    except (arff.ArffException, ValueError, IndexError) as error:
        raise InputError(f"{path}: {error}") from error
    frame = pd.DataFrame(content["data"], columns=[name.lower() for name, _ in content["attributes"]])
    if absent := [column for column in (ID, *required) if column not in frame]:
        raise InputError(f"{path}: has no attribute {absent[0]}")
    if frame.columns.has_duplicates:
        raise InputError(f"{path}: two attributes are named {frame.columns[frame.columns.duplicated()][0]}")
    if skipped:
        frame = frame[frame["runstatus"] != skipped].reset_index(drop=True)
    frame[ID] = frame[ID].map(lambda name: f"{name:.15g}" if isinstance(name, float) else str(name))
    frame[REPETITION] = frame[REPETITION].fillna(1) if REPETITION in frame else 1
    frame.attrs["path"] = path
    return frame


def numbers(frame: Any, columns: Sequence[str]) -> Floats:
    """Returns the columns as a matrix, with NaN for an absent column and for a missing or infinite value."""
    try:
        values = frame.reindex(columns=columns).to_numpy(float, copy=True)
    except ValueError as error:
        raise InputError(f"{frame.attrs['path']}: {error}") from error
    return np.where(np.isfinite(values), values, np.nan)


def read_by_instance(folder: Path, name: str, instances: Sequence[str], *required: str) -> Any:
    """Returns a row for each of `instances`, from its first repetition. An absent file gives no columns."""
    frame = read_table(folder, name, *required)
    if frame is None:
        return pd.DataFrame(index=instances)
    first = frame.sort_values(REPETITION, kind="stable").drop_duplicates(ID)
    return first.set_index(ID).drop(columns=REPETITION).reindex(instances)


def attribute_name(name: str, taken: set[str]) -> str:
    """Returns a valid ARFF name whose lower-case form is not yet in `taken`, and adds that form to `taken`."""
    name = re.sub(r"""['"\\]|[^\S ]""", "_", name)
    while name.lower() in taken:
        name += "_"
    taken.add(name.lower())
    return name


def write_table(path: Path, attributes: Mapping[str, Any], rows: Iterable[str]) -> None:
    """Writes formatted `rows`. `attributes` maps the columns after the instance and repetition to their ARFF types."""
    columns = [(ID, "STRING"), (REPETITION, "NUMERIC"), *attributes.items()]
    with path.open("w", encoding="utf-8", errors="replace") as file:
        arff.dump({"relation": path.stem, "attributes": columns}, file)
        file.writelines(rows)


def quoted(name: str) -> str:
    """Returns a name as an ARFF value. Unquoted, `?` would be a missing value, and `{` would open a sparse row."""
    text: str = arff.encode_string(name)
    return f"'{text}'" if text in ("", "?") or text.startswith("{") else text
