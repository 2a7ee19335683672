"""A comparison's results, one for each (method, train time, seed), in a folder that lets it be continued."""

import csv
import fcntl
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import TypeAdapter, ValidationError

from slicewise.optimizer.errors import InputError, SlicewiseError


class Case(NamedTuple):
    """One training of a comparison: a row of `cells.csv`."""

    method: str
    train_time: float
    seed: int


@dataclass(frozen=True)
class CaseScore:
    """The held-out result of a `Case`, and what its training cost."""

    solved: int
    problems: int  # held out
    prover_seconds: float
    runs: int
    wall_seconds: float

    @property
    def coverage(self) -> float:
        return self.solved / self.problems


_COLUMNS = [*Case._fields, *(field.name for field in fields(CaseScore))]
_CASE, _SCORE = TypeAdapter(Case), TypeAdapter(CaseScore)


def read_cells(path: Path) -> dict[Case, CaseScore]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        try:
            return {_CASE.validate_python([*map(row.get, Case._fields)]): _SCORE.validate_python(row) for row in rows}
        except ValidationError as error:
            raise InputError(f"{path}, line {rows.line_num}: expected {','.join(_COLUMNS)}") from error


class ScoreFile:
    """The `cells.csv` in `folder`, open for appending. `scores` has the cells that are in it.

    `inputs` describes what all cells share. A folder that was begun with other inputs is refused.
    """

    def __init__(self, folder: Path, inputs: Mapping[str, Any]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path, described = folder / "cells.csv", folder / "inputs.json"
        if not described.exists():
            if self.path.exists():
                raise InputError(f"{self.path} exists without {described.name}; choose another --out")
            described.write_text(json.dumps(inputs, indent=1) + "\n")
        try:
            earlier = dict(json.loads(described.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{described}: {error}") from error
        if changed := [key for key, value in json.loads(json.dumps(inputs)).items() if earlier.get(key) != value]:
            raise InputError(f"{folder} holds a comparison that differs in {', '.join(changed)}; choose another --out")
        self._file = self.path.open("a", newline="", encoding="utf-8", buffering=1)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise SlicewiseError(f"another comparison is writing to {folder}") from error
        self.scores = read_cells(self.path)
        self._writer = csv.DictWriter(self._file, _COLUMNS, lineterminator="\n")
        if not self._file.tell():
            self._writer.writeheader()

    def add(self, case: Case, score: CaseScore) -> None:
        self.scores[case] = score
        self._writer.writerow(case._asdict() | asdict(score))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
