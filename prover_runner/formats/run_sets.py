"""Reads and writes run sets: folders of three CSV files of recorded runs, used by `import`, `export` and `--replay`."""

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
from slicewise.optimizer.values import ANSWERS, Goal, Strategy
from slicewise.prover_runner.formats.csv_tables import CsvTable

FILES = ("runs.csv", "strategies.csv", "problems.csv")
_RUN_COLUMNS = ("problem", "strategy", "status", "seconds", "limit")
_RUN_NUMBERS = ("seconds", "limit", "seed")
_ABSENT = "off"  # the value of an option that a strategy does not set
# Text that a spreadsheet would take for a formula is written behind an apostrophe, and read back without it.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# Labels of a spreadsheet's summary rows. A word like `max` may well be a real name, so it counts only in the last rows.
_TOTAL = r"(?i)(?:.* )?(?:(?:sub-?)?totals?|totale|totaal|summe|gesamt\w*|ergebnis)(?:[ :].*)?"
_STATISTIC = r"(?i)(?:sum|average|avg|mean|median|count|min|max|minimum|maximum|overall):?"


@dataclass(frozen=True)
class RunSet:
    """Recorded runs, with the problems that `runs.problem` indexes.

    `problems` (the names), `families` and `features` have an entry for each problem. A missing feature is NaN.
    """

    problems: Sequence[str]
    families: Sequence[str]
    feature_names: Sequence[str]
    features: Floats
    runs: Runs

    def table(self, goal: Goal = Goal.ANY) -> RunTable:
        """Returns all the runs as a table. Strategies and problems with contradictory answers are marked in it."""
        table = RunTable(self.features, goal, families=self.families)
        table.add(self.runs)
        review_answers(table)
        return table

    def split(self, holdout: float, seed: int) -> tuple[list[int], list[int]]:
        """Returns the indices of the training and the held-out problems. Problems with no runs are in neither."""
        recorded = np.flatnonzero(np.bincount(self.runs.problem))
        held_out = hold_out([self.families[index] for index in recorded.tolist()], holdout, seed)
        return recorded[~held_out].tolist(), recorded[held_out].tolist()


def escape_formula(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would evaluate as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def find_file(folder: Path, name: str) -> Path | None:
    """Returns the file `name` or `name.gz` in `folder`, in any letter case, or None. `name` must be in lower case."""
    found = sorted(path for path in folder.iterdir() if path.name.lower().removesuffix(".gz") == name)
    if len(found) > 1:
        raise InputError(f"{folder}: expected one {name} or {name}.gz, found {len(found)}")
    return found[0] if found else None


def _open(folder: Path, name: str, required: Sequence[str], optional: Sequence[str] = ()) -> CsvTable:
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder; a run set is a folder with {', '.join(FILES)}")
    if (path := find_file(folder, name)) is None:
        raise InputError(f"{folder}: expected one {name} or {name}.gz, found 0")
    return CsvTable(path, required, optional)


def _refuse_totals(table: CsvTable, column: str, unused: Bools) -> None:
    """Raises `InputError` for a spreadsheet's summary row. Only the `unused` rows, which have no run, can be one."""
    if not unused.any():
        return
    at_end = np.logical_and.accumulate(unused[::-1])[::-1]
    cause = "looks like a spreadsheet's summary row, and has no run; delete that line"
    names = table.frame[column]
    labelled = names.str.fullmatch(_TOTAL).to_numpy(bool) | (names.str.fullmatch(_STATISTIC).to_numpy(bool) & at_end)
    table.refuse(unused & labelled, column, cause)
    first = table.frame.iloc[:, 0]  # where spreadsheets put the label, whichever column has the names
    labelled = (first.str.fullmatch(_TOTAL) & ~first.duplicated(keep=False)).to_numpy(bool)
    table.refuse(at_end & labelled, first.name, cause)


def _names(table: CsvTable, column: str, runs: CsvTable) -> list[str]:
    """Returns the problem or strategy names in `column`. Refuses summary rows, and empty or repeated names."""
    names = table.frame[column]
    used = {_unescaped(name) for name in runs.frame[column].unique()}
    _refuse_totals(table, column, np.array([_unescaped(name) not in used for name in names], bool))
    table.refuse((names == "").to_numpy(), column, "is empty")
    table.refuse(names.duplicated().to_numpy(), column, "is listed twice")
    return [_unescaped(name) for name in names]


def _positions(table: CsvTable, column: str, names: Sequence[str], cause: str) -> Ints:
    """Returns each row's index in `names`. A cell that is not among them is refused with `cause`."""
    cells = table.frame[column].cat
    written = cells.categories
    texts = written.str.lower().str.replace(" ", "_") if column == "status" else written.map(_unescaped)
    positions: Ints = pd.Index(names).get_indexer(texts)[cells.codes]
    table.refuse(positions < 0, column, cause)
    return positions


def _by_seed(run_set: RunSet, seeds: Floats) -> RunSet:
    """Moves the runs of each seed but the lowest to new problems `NAME #SEED`, in the family of the original."""
    distinct, sample = np.unique(seeds, return_inverse=True)
    count = len(run_set.problems)
    keys = sample * count + run_set.runs.problem
    present = np.union1d(np.arange(count), keys)
    pairs = [divmod(key, count) for key in present.tolist()]
    return RunSet(
        [run_set.problems[problem] + (f" #{distinct[seed]:.15g}" if seed else "") for seed, problem in pairs],
        [run_set.families[problem] for _, problem in pairs],
        run_set.feature_names,
        run_set.features[present % count],
        replace(run_set.runs, problem=np.searchsorted(present, keys)),
    )


def read_run_set(folder: Path) -> RunSet:
    """Reads the run set in `folder`. Raises `InputError`, naming the file and line, if it is malformed."""
    strategy_csv = _open(folder, "strategies.csv", ["strategy"])
    problem_csv = _open(folder, "problems.csv", ["problem"], ["family"])
    run_csv = _open(folder, "runs.csv", _RUN_COLUMNS, ["seed"])
    _check_runs(run_csv)
    feature_names = sorted(name for name in problem_csv.frame if name not in ("problem", "family"))
    marks = problem_csv.decimal_marks(feature_names)
    run_marks = run_csv.decimal_marks(name for name in _RUN_NUMBERS if name in run_csv.frame)

    options = [name for name in strategy_csv.frame if name != "strategy"]
    columns = {_unescaped(name): strategy_csv.labels(name, marks | run_marks) for name in options}
    strategies = [
        Strategy(name, {option: _unescaped(values[row]) or _ABSENT for option, values in columns.items()})
        for row, name in enumerate(_names(strategy_csv, "strategy", run_csv))
    ]

    problems = _names(problem_csv, "problem", run_csv)
    given = problem_csv.frame["family"] if "family" in problem_csv.frame else problems
    families = [_unescaped(family) or problem for family, problem in zip(given, problems, strict=True)]
    numbers = [problem_csv.numbers(name, marks or run_marks) for name in feature_names]
    features = np.array(numbers).reshape(len(feature_names), len(problems)).T

    empty = RunSet(problems, families, [_unescaped(name) for name in feature_names], features, Runs.of([]))
    return _with_runs(empty, strategies, run_csv, run_marks or marks)


def run_set_of(frame: Any) -> RunSet:
    """Returns a run set, without features or options, from a data frame. The frame is read as `runs.csv` would be."""
    table = CsvTable(Path("runs"), _RUN_COLUMNS, ["seed"], frame.to_csv(index=False).encode(errors="replace"))
    _check_runs(table)
    problems = [_unescaped(name) for name in table.frame["problem"].unique()]
    strategies = [Strategy(_unescaped(name), {}) for name in table.frame["strategy"].unique()]
    empty = RunSet(problems, problems, [], np.empty((len(problems), 0)), Runs.of([]))
    return _with_runs(empty, strategies, table, set())


def _check_runs(table: CsvTable) -> None:
    if table.frame.empty:
        raise InputError(f"{table.path}: holds no runs")
    _refuse_totals(table, "problem", ~table.frame["status"].str.match("[A-Za-z]").to_numpy(bool))


def _with_runs(empty: RunSet, strategies: Sequence[Strategy], table: CsvTable, marks: Set[str]) -> RunSet:
    """Returns `empty` with the runs of `table`. A run with no answer may omit its time, which is then its limit."""
    runs = Runs(
        strategies,
        _positions(table, "strategy", [strategy.name for strategy in strategies], "is not in strategies.csv"),
        _positions(table, "problem", empty.problems, "is not in problems.csv"),
        _positions(table, "status", STATUSES, f"is none of {', '.join(STATUSES)}"),
        table.numbers("seconds", marks),
        table.numbers("limit", marks),
    )
    table.refuse(~(runs.limit > 0), "limit", "must be above 0")
    untimed = np.isnan(runs.seconds) & ~runs.has_status(ANSWERS)
    runs.seconds[untimed] = runs.limit[untimed]
    table.refuse(~(runs.seconds >= 0), "seconds", "must be 0 or more")
    run_set = replace(empty, runs=runs)
    return _by_seed(run_set, np.nan_to_num(table.numbers("seed", marks))) if "seed" in table.frame else run_set


def write_run_set(run_set: RunSet, folder: Path) -> None:
    """Writes the three files of a run set to an existing folder."""
    runs = run_set.runs
    problems = np.array([escape_formula(name) for name in run_set.problems], object)
    strategies = np.array([escape_formula(strategy.name) for strategy in runs.strategies], object)
    options = pd.DataFrame([dict(strategy.options) for strategy in runs.strategies]).fillna(_ABSENT).map(escape_formula)

    def write(name: str, columns: dict[str, Any]) -> None:
        frame = pd.DataFrame(columns).rename(columns=escape_formula)
        frame.to_csv(folder / name, index=False, float_format="%.12g", errors="replace")

    statuses = np.array([status.value for status in STATUSES], object)[runs.status]
    run_columns = problems[runs.problem], strategies[runs.strategy], statuses, runs.seconds.round(6), runs.limit
    write("runs.csv", dict(zip(_RUN_COLUMNS, run_columns, strict=True)))
    write("strategies.csv", {"strategy": strategies, **options})
    features = dict(zip(run_set.feature_names, run_set.features.T, strict=True))
    write(
        "problems.csv",
        {"problem": problems, "family": [escape_formula(family) for family in run_set.families], **features},
    )
