"""The benchmark's tables."""

from typing import NamedTuple

import numpy as np
from cells import BASELINES, DEFAULT, NO_SEARCH, RELEASE, RIVAL, RIVAL_BUDGETS, Cell, solved_in
from sets import SETS, Split

DRAWS = 200_000


class Entry(NamedTuple):
    """A row of results: the cells of one method and train time, with one budget and format."""

    method: str
    minutes: float = 0
    budget: float = 1
    form: str = "table"

    def __str__(self) -> str:
        trained = f" after {self.minutes:g} min" * bool(self.minutes)
        return f"{self.method}{trained}, {self.budget:g} s" + " as a file" * (self.form == "vampire")

    def solved(self, records: dict[Cell, dict]) -> dict[str, np.ndarray]:
        """Returns, for each set that has been measured, a row of outcomes for each seed."""
        key, rows = f"{self.budget} {self.form}", {}
        for cell, record in records.items():
            if (cell.method, cell.minutes) == self[:2] and key in record["solved"]:
                rows.setdefault(cell.set, []).append(solved_in(record, key))
        return {name: np.array(rows[name]) for name in SETS if name in rows}


OURS = Entry(DEFAULT, 20)
LEADS = [
    *((OURS, Entry(RIVAL, 0, budget)) for budget in (1, 4)),
    (OURS, Entry(RELEASE, 20, 1, "vampire")),
    (OURS, Entry(DEFAULT, 5)),
    (Entry(DEFAULT, 80), OURS),
    (OURS, Entry(NO_SEARCH, 20)),
    *((Entry(DEFAULT, 3), Entry(method, minutes)) for method, minutes in BASELINES.items()),
    (Entry(DEFAULT, 20, 10), Entry(RIVAL, 0, 10)),
]


def errors_of(differences: np.ndarray, families: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draws errors of the mean difference. The units are families, and so few that it takes a t distribution."""
    residuals = np.bincount(families, differences - differences.mean())
    freedom = len(residuals) - 1
    return np.sqrt((residuals**2).sum() * (1 + 1 / freedom)) / len(differences) * rng.standard_t(freedom, DRAWS)


def spread_of_seeds(records: dict[Cell, dict]) -> float:
    """Returns the standard deviation in points between the default's training seeds, pooled over the sets."""
    variances = [rows.mean(axis=1).var(ddof=1) for rows in OURS.solved(records).values() if len(rows) > 1]
    return 100 * float(np.sqrt(np.mean(variances or [0])))


def row(*parts: object) -> None:
    print("|", " | ".join(map(str, parts)), "|")


def show(records: dict[Cell, dict], splits: list[Split]) -> None:
    entries = sorted({Entry(cell.method, cell.minutes, *form) for cell in records for form in cell.forms})
    entries = [Entry(RIVAL, 0, budget) for budget in RIVAL_BUDGETS] + entries
    solved = {entry: found for entry in entries if (found := entry.solved(records))}
    row("proofs, by seed", *SETS, "mean of the sets")
    for entry, sets in solved.items():
        counts = (", ".join(map(str, sets[name].sum(axis=1))) if name in sets else "" for name in SETS)
        row(entry, *counts, f"{np.mean([rows.mean() for rows in sets.values()]):.1%}" * (len(sets) == len(SETS)))

    families = {}
    for split in splits:
        families[split.name] = np.unique(split.families([p.path for p in split.held_out]), return_inverse=True)[1]
    spread = spread_of_seeds(records)
    print(f"\nSeeds differ by {spread:.1f} points.\n")
    row("lead in points", *SETS, "mean (95% interval)")
    for first, second in LEADS:
        rng, leads, errors = np.random.default_rng(0), {}, []
        for name in (name for name in solved.get(first, ()) if name in solved.get(second, ())):
            differences = 100 * (solved[first][name].mean(axis=0) - solved[second][name].mean(axis=0))
            luck = np.sqrt(sum(1 / len(solved[entry][name]) for entry in (first, second) if entry.minutes)) * spread
            errors.append(errors_of(differences, families[name], rng) + rng.normal(0, luck, DRAWS))
            leads[name] = differences.mean(), np.quantile(abs(errors[-1]), 0.95)
        if leads:
            width = np.quantile(abs(np.mean(errors, axis=0)), 0.95)
            each = ("{:+.1f} ± {:.1f}".format(*leads[name]) if name in leads else "" for name in SETS)
            mean = np.mean([lead for lead, _ in leads.values()])
            row(f"{first} over {second}", *each, f"{mean:+.1f} ({mean - width:+.1f} to {mean + width:+.1f})")
