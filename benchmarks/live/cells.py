"""What the benchmark measures, and the files that keep the results."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

RESULTS = Path(__file__).parents[1] / "results" / "live"
TRAINED, RACED = "schedules.jsonl", "proofs.jsonl"
RIVAL, RELEASE, DEFAULT, NO_SEARCH = "casc as designed", "release 3bd8253", "smbo", "smbo,search=off"
RIVAL_BUDGETS = (1, 4, 10)
TWO_SETS = ("mizar-large", "metamath")  # for the cells that cost most
BASELINES = {"hydra-smac": 60, "random": 12, "spider": 12}  # with their minutes
# By set and baseline, the settings that beat its defaults on the development split.
TUNED = {
    ("metamath", "hydra-smac"): "hydra-smac,cutoff=0.13,rounds=32",
    ("mizar-large", "spider"): "spider,limit=0.093",
}


class Cell(NamedTuple):
    set: str
    method: str
    minutes: float = 0
    seed: int = 0

    def __str__(self) -> str:
        return " ".join(map(str, self))

    @property
    def forms(self) -> list[tuple[float, str]]:
        """The budgets and export formats in which its schedule is run."""
        if self.method == RIVAL:
            return [(max(RIVAL_BUDGETS), "table")]
        if self.method == RELEASE:
            return [(1, "vampire")]
        return [(1, "table"), *[(1, "vampire"), (10, "table")] * (self[1:] == (DEFAULT, 20, 1))]


def cells_of(name: str) -> list[Cell]:
    plan = [(RIVAL,), (RELEASE, 20, 1), *((DEFAULT, 20, s) for s in (1, 2, 3)), (NO_SEARCH, 20, 1), (DEFAULT, 5, 1)]
    if name in TWO_SETS:
        plan += [(DEFAULT, 3, 1), (DEFAULT, 80, 1), *((method, minutes, 1) for method, minutes in BASELINES.items())]
    return [Cell(name, *rest) for rest in plan]


def packed(solved: list[bool]) -> str:
    return np.packbits(solved).tobytes().hex()


def solved_in(record: dict, key: str) -> np.ndarray:
    """Returns whether each held-out problem was proved, in the order of their paths."""
    return np.unpackbits(np.frombuffer(bytes.fromhex(record["solved"][key]), np.uint8))[: record["problems"]] > 0


class Records(dict[Cell, dict]):
    """A file with a line of JSON for each cell."""

    def __init__(self, path: Path) -> None:
        lines = map(json.loads, path.read_text().splitlines()) if path.exists() else ()
        super().__init__((Cell(*(record[field] for field in Cell._fields)), record) for record in lines)
        self._path = path

    def add(self, cell: Cell, record: dict) -> None:
        self[cell] = record
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a") as file:
            print(json.dumps(cell._asdict() | record), file=file)
