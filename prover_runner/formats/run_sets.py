"""Run sets: folders of recorded runs, the format of `import`, `export` and `--replay`."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.conflicts import review_answers
from slicewise.optimizer.runs.table import STATUSES, Runs, RunTable
from slicewise.optimizer.statistics.splits import hold_out
from slicewise.optimizer.values import ANSWERS, Strategy
from slicewise.prover_runner.formats.csv_tables import Table

FILES = ("runs.csv", "strategies.csv", "problems.csv")
_RUN_COLUMNS = ("problem", "strategy", "status", "seconds", "limit")
_RUN_NUMBERS = ("seconds", "limit", "seed")
_ABSENT = "off"
# Text that a spreadsheet would take for a formula is written behind an apostrophe, and read back without it.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# Labels of the rows that a spreadsheet adds. Those of statistics are likelier names, and count only at the end.
_TOTAL = r"(?i)(?:.* )?(?:(?:sub-?)?totals?|totale|totaal|summe|gesamt\w*|ergebnis)(?:[ :].*)?"
_STATISTIC = r"(?i)(?:sum|average|avg|mean|median|count|min|max|minimum|maximum|overall):?"


@dataclass(frozen=True)
class RunSet:
    problems: Sequence[str]
    families: Sequence[str]
    feature_names: Sequence[str]
    features: Floats
    runs: Runs

    def table(self) -> RunTable:
        """Returns all the runs as a table. Strategies and problems with contradictory answers are marked in it."""
        table = RunTable(self.features, families=self.families)
        table.add(self.runs)
        review_answers(table).apply(table)
        return table

    def split(self, holdout: float, seed: int) -> tuple[list[int], list[int]]:
        """The problems that have runs: those that train, and those that are held out."""
        recorded = np.flatnonzero(np.bincount(self.runs.problem))
        held_out = hold_out([self.families[index] for index in recorded.tolist()], holdout, seed)
        return recorded[~held_out].tolist(), recorded[held_out].tolist()


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def find_file(folder: Path, name: str) -> Path | None:
    """In any letter case, and perhaps gzipped."""
    found = sorted(path for path in folder.iterdir() if path.name.lower().removesuffix(".gz") == name)
    if len(found) > 1:
        raise InputError(f"{folder}: expected one {name} or {name}.gz, found {len(found)}")
    return found[0] if found else None


def _open(folder: Path, name: str, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder; a run set is a folder with {', '.join(FILES)}")
    if (path := find_file(folder, name)) is None:
        raise InputError(f"{folder}: expected one {name} or {name}.gz, found 0")
    return Table(path, required, optional)


def _refuse_totals(table: Table, column: str, idle: Bools) -> None:
    """`idle` marks the rows that belong to no run. Any other is real, whatever its name."""
    if not idle.any():
        return
    at_end = np.logical_and.accumulate(idle[::-1])[::-1]
    cause = "looks like a spreadsheet's summary row, and has no run; delete that line"
    names, first = table.frame[column], table.frame.iloc[:, 0]
    labelled = names.str.fullmatch(_TOTAL).to_numpy(bool) | (names.str.fullmatch(_STATISTIC).to_numpy(bool) & at_end)
    table.refuse(idle & labelled, column, cause)
    table.refuse(
        at_end & (first.str.fullmatch(_TOTAL) & ~first.duplicated(keep=False)).to_numpy(bool), first.name, cause
    )


def _names(table: Table, column: str, runs: Table) -> list[str]:
    names = table.frame[column]
    used = {_unguarded(name) for name in runs.frame[column].unique()}
    _refuse_totals(table, column, np.array([_unguarded(name) not in used for name in names], bool))
    table.refuse((names == "").to_numpy(), column, "is empty")
    table.refuse(names.duplicated().to_numpy(), column, "is listed twice")
    return [_unguarded(name) for name in names]


def _positions(table: Table, column: str, names: Sequence[str], cause: str) -> Ints:
    cells = table.frame[column].cat
    texts = (
        cells.categories.str.lower().str.replace(" ", "_") if column == "status" else cells.categories.map(_unguarded)
    )
    positions: Ints = pd.Index(names).get_indexer(texts)[cells.codes]
    table.refuse(positions < 0, column, cause)
    return positions


def _by_seed(run_set: RunSet, seeds: Floats) -> RunSet:
    """Each further seed makes a problem of its own in the same family, so that its runs count as another sample."""
    distinct, sample = np.unique(seeds, return_inverse=True)
    count, keys = len(run_set.problems), sample * len(run_set.problems) + run_set.runs.problem
    present = np.union1d(np.arange(count), keys)
    pairs = [divmod(key, count) for key in present.tolist()]
    return RunSet(
        [run_set.problems[problem] + f" #{distinct[seed]:.15g}" * (seed > 0) for seed, problem in pairs],
        [run_set.families[problem] for _, problem in pairs],
        run_set.feature_names,
        run_set.features[present % count],
        replace(run_set.runs, problem=np.searchsorted(present, keys)),
    )


def read_run_set(folder: Path) -> RunSet:
    options = _open(folder, "strategies.csv", ["strategy"])
    table = _open(folder, "problems.csv", ["problem"], ["family"])
    runs = _open(folder, "runs.csv", _RUN_COLUMNS, ["seed"])
    _check_runs(runs)
    names = sorted(name for name in table.frame if name not in ("problem", "family"))
    marks = table.decimal_marks(names)
    run_marks = runs.decimal_marks(name for name in _RUN_NUMBERS if name in runs.frame)

    columns = {
        _unguarded(name): options.labels(name, marks | run_marks) for name in options.frame if name != "strategy"
    }
    strategies = [
        Strategy(name, {option: _unguarded(values[row]) or _ABSENT for option, values in columns.items()})
        for row, name in enumerate(_names(options, "strategy", runs))
    ]

    problems = _names(table, "problem", runs)
    given = table.frame["family"] if "family" in table.frame else problems
    families = [_unguarded(family) or problem for family, problem in zip(given, problems, strict=True)]
    numbers = [table.numbers(name, marks or run_marks) for name in names]
    features = np.array(numbers).reshape(len(names), len(problems)).T

    bare = RunSet(problems, families, [_unguarded(name) for name in names], features, Runs.of([]))
    return _with_runs(bare, strategies, runs, run_marks or marks)


def run_set_of(frame: Any) -> RunSet:
    """From a data frame with the columns of `runs.csv`. It is read as that file would be."""
    table = Table(Path("runs"), _RUN_COLUMNS, ["seed"], frame.to_csv(index=False).encode(errors="replace"))
    _check_runs(table)
    problems, names = ([_unguarded(name) for name in table.frame[column].unique()] for column in _RUN_COLUMNS[:2])
    bare = RunSet(problems, problems, [], np.empty((len(problems), 0)), Runs.of([]))
    return _with_runs(bare, [Strategy(name, {}) for name in names], table, set())


def _check_runs(table: Table) -> None:
    if table.frame.empty:
        raise InputError(f"{table.path}: holds no runs")
    _refuse_totals(table, "problem", ~table.frame["status"].str.match("[A-Za-z]").to_numpy(bool))


def _with_runs(bare: RunSet, strategies: Sequence[Strategy], table: Table, marks: Set[str]) -> RunSet:
    runs = Runs(
        strategies,
        _positions(table, "strategy", [strategy.name for strategy in strategies], "is not in strategies.csv"),
        _positions(table, "problem", bare.problems, "is not in problems.csv"),
        _positions(table, "status", STATUSES, f"is none of {', '.join(STATUSES)}"),
        table.numbers("seconds", marks),
        table.numbers("limit", marks),
    )
    table.refuse(~(runs.limit > 0), "limit", "must be above 0")
    untimed = np.isnan(runs.seconds) & ~runs.has_status(ANSWERS)
    runs.seconds[untimed] = runs.limit[untimed]
    table.refuse(~(runs.seconds >= 0), "seconds", "must be 0 or more")
    run_set = replace(bare, runs=runs)
    return _by_seed(run_set, np.nan_to_num(table.numbers("seed", marks))) if "seed" in table.frame else run_set


def write_run_set(run_set: RunSet, folder: Path) -> None:
    runs = run_set.runs
    problems = np.array([guarded(name) for name in run_set.problems], object)
    strategies = np.array([guarded(strategy.name) for strategy in runs.strategies], object)
    options = pd.DataFrame([dict(strategy.options) for strategy in runs.strategies]).fillna(_ABSENT).map(guarded)
    columns = (
        {
            "problem": problems[runs.problem],
            "strategy": strategies[runs.strategy],
            "status": np.array([status.value for status in STATUSES], object)[runs.status],
            "seconds": runs.seconds.round(6),
            "limit": runs.limit,
        },
        {"strategy": strategies, **options},
        {
            "problem": problems,
            "family": [guarded(family) for family in run_set.families],
            **dict(zip(run_set.feature_names, run_set.features.T, strict=True)),
        },
    )
    for name, table in zip(FILES, columns, strict=True):
        frame = pd.DataFrame(table).rename(columns=guarded)
        frame.to_csv(folder / name, index=False, float_format="%.12g", errors="replace")
