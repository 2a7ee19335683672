"""What the benchmark measures, and the file that keeps the results."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sets import SETS

RESULTS = Path(__file__).parents[1] / "results" / "live.jsonl"
RIVAL, RELEASE, DEFAULT, NO_SEARCH = "casc as designed", "release 3bd8253", "smbo", "smbo,search=off"
RIVAL_BUDGETS = (1, 4, 10)
TWO_SETS = ("mizar-large", "metamath")  # for the cells that cost most
BASELINES = {"hydra-smac": 60, "random": 12, "spider": 12}  # with their minutes
TUNED: dict[str, str] = {}  # settings that beat a baseline's defaults on the development splits


class Cell(NamedTuple):
    set: str
    method: str
    minutes: float = 0
    seed: int = 0

    @property
    def forms(self) -> list[tuple[float, str]]:
        """The budgets and export formats in which its schedule is run."""
        if self.method == RELEASE:
            return [(1, "vampire")]
        return [(1, "table"), *[(1, "vampire"), (10, "table")] * (self[1:] == (DEFAULT, 20, 1))]


def all_cells() -> list[Cell]:
    everywhere = [
        (RIVAL,),
        (RELEASE, 20, 1),
        (NO_SEARCH, 20, 1),
        (DEFAULT, 5, 1),
        *((DEFAULT, 20, s) for s in (1, 2, 3)),
    ]
    on_two = [(DEFAULT, 3, 1), (DEFAULT, 80, 1), *((method, minutes, 1) for method, minutes in BASELINES.items())]
    return [
        Cell(name, *rest) for sets, rests in ((SETS, everywhere), (TWO_SETS, on_two)) for rest in rests for name in sets
    ]


def packed(solved: list[bool]) -> str:
    return np.packbits(solved).tobytes().hex()


def solved_in(record: dict, key: str) -> np.ndarray:
    """Returns whether each held-out problem was proved, in the order of their paths."""
    return np.unpackbits(np.frombuffer(bytes.fromhex(record["solved"][key]), np.uint8))[: record["problems"]] > 0


def load(path: Path) -> dict[Cell, dict]:
    records = map(json.loads, path.read_text().splitlines()) if path.exists() else ()
    return {Cell(*(record[field] for field in Cell._fields)): record for record in records}


def append(path: Path, cell: Cell, record: dict) -> None:
    with path.open("a") as file:
        print(json.dumps(cell._asdict() | record), file=file)
