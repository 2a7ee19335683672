"""Reads an ASlib scenario (Bischl et al. 2016) as a run set with folds and feature costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import STATUSES, FeatureStep, Runs
from slicewise.optimizer.values import Status, Strategy
from slicewise.prover_runner.formats.aslib import arff_tables
from slicewise.prover_runner.formats.aslib.arff_tables import ID, REPETITION, attribute_name, read_by_instance
from slicewise.prover_runner.formats.aslib.description import Description, default_steps, read_description
from slicewise.prover_runner.formats.csv_tables import MISSING
from slicewise.prover_runner.formats.run_sets import RunSet, find_file

_STATUSES = {
    "ok": Status.SOLVED,
    "timeout": Status.TIMEOUT,
    "memout": Status.MEMORY,
    "crash": Status.CRASH,
    "not_applicable": Status.GAVE_UP,
    "other": Status.GAVE_UP,
}
_FAILED_FEATURE = -512  # what some feature programs write for a step that failed
_MAX_CATEGORIES = 32  # columns for one categorical feature, which could have a different value for each instance


@dataclass(frozen=True)
class Aslib:
    """A scenario. Each repetition of an instance is a separate problem, and the instance is its family."""

    run_set: RunSet
    cutoff: float  # the time limit of every run
    steps: Sequence[FeatureStep]  # the default feature steps, in the order in which they run
    folds: Ints | None  # each problem's fold in `cv.arff`, or -1; None without that file
    notes: Sequence[str]  # sentences for the user about missing or converted data


def is_aslib(folder: Path) -> bool:
    return folder.is_dir() and find_file(folder, "algorithm_runs.arff") is not None


def _runs(frame: Any, measure: str, cutoff: float, problem: Ints) -> Runs:
    """Converts the rows of `algorithm_runs.arff`. `measure` is the runtime column, and `problem` each row's problem.

    A solve after the cutoff becomes a timeout. Rows with no status, and solves with no time, are dropped.
    """
    words = frame["runstatus"].astype(str).str.strip().str.lower()
    if len(strange := words[~words.isin(_STATUSES) & frame["runstatus"].notna()]):
        raise InputError(f"{frame.attrs['path']}: runstatus {strange.iloc[0]!r} is none of {', '.join(_STATUSES)}")
    seconds = arff_tables.numbers(frame, [measure])[:, 0]
    ok = (words == "ok").to_numpy()
    if (seconds[ok] < 0).any():
        raise InputError(f"{frame.attrs['path']}: a solved run has a negative {measure}")
    status = words.map({word: STATUSES.index(status) for word, status in _STATUSES.items()}).fillna(-1).to_numpy(int)
    status = np.where(ok & (seconds > cutoff), STATUSES.index(Status.TIMEOUT), status)
    strategy, names = pd.factorize(frame["algorithm"].astype(str), sort=True)
    spent = np.clip(np.nan_to_num(seconds, nan=cutoff), 0, cutoff)
    runs = Runs([Strategy(name, {}) for name in names], strategy, problem, status, spent, np.full(len(ok), cutoff))
    return runs.where((status >= 0) & ~(ok & np.isnan(seconds)))


def _with_equal_repetitions(frame: Any) -> Any:
    """Copies an algorithm's only run on an instance to all its repetitions. Deterministic algorithms run only once."""
    if frame[REPETITION].nunique() == 1:
        return frame
    once = ~frame.duplicated([ID, "algorithm"], keep=False)
    repeated = frame[once].drop(columns=REPETITION).merge(frame[[ID, REPETITION]].drop_duplicates(), on=ID)
    whole = pd.concat([frame[~once], repeated], ignore_index=True)
    whole.attrs = frame.attrs
    return whole


def _numeric_columns(cells: Any, taken: set[str]) -> dict[str, Floats]:
    """Returns a feature's columns by name: itself if it is numeric, else one-hot columns for its commonest values."""
    numbers = pd.to_numeric(cells, errors="coerce")
    if cells[numbers.isna()].dropna().astype(str).str.strip().str.lower().isin(MISSING).all():
        return {cells.name: numbers.to_numpy(float)}
    cells = cells.mask(numbers == _FAILED_FEATURE)
    commonest = cells.value_counts().sort_index().nlargest(_MAX_CATEGORIES).index
    return {
        attribute_name(f"{cells.name}={value}".lower(), taken): np.where(cells.isna(), np.nan, cells == value)
        for value in commonest
    }


def _features(
    folder: Path, description: Description, instances: Sequence[str]
) -> tuple[list[str], Floats, list[FeatureStep], int]:
    """Returns the default steps' feature names and values, the steps, and the number of categorical features."""
    table, costs, statuses = (
        read_by_instance(folder, f"feature_{kind}.arff", instances) for kind in ("values", "costs", "runstatus")
    )
    provided = {
        step: [name.lower() for name in description.feature_steps[step].provides if name.lower() in table]
        for step in default_steps(folder, description)
    } or {"all": list(table)}
    taken = set(table)
    used = sorted({name for given in provided.values() for name in given})
    parts = {name: _numeric_columns(table[name], taken) for name in used}
    numeric = {name: column for part in parts.values() for name, column in part.items()}
    names = sorted(numeric)
    values = arff_tables.numbers(pd.DataFrame(numeric, index=table.index), names)
    steps = []
    for step, given in provided.items():
        columns = np.array([names.index(part) for name in given for part in parts[name]], int)
        status = statuses.reindex(columns=[step.lower()]).iloc[:, 0].astype(str).str.lower()
        block = np.ix_((status != "ok").to_numpy(), columns)
        values[block] = np.where(values[block] == _FAILED_FEATURE, np.nan, values[block])
        seconds = np.maximum(np.nan_to_num(arff_tables.numbers(costs, [step.lower()])[:, 0]), 0)
        needs = description.feature_steps[step].requires if description.feature_steps else []
        steps.append(FeatureStep(step, columns, seconds, (status == "presolved").to_numpy(), needs))
    return names, values, steps, sum(name not in numeric for name in used)


def read_aslib(folder: Path, budget: float | None = None) -> Aslib:
    """Reads the scenario in `folder`. `budget` is used as the cutoff if the description gives none."""
    description = read_description(folder)
    if not (cutoff := description.algorithm_cutoff_time or budget):
        raise InputError(f"{folder}: the description gives no algorithm_cutoff_time; give it with --budget")
    measure = description.performance_measures[0].lower()
    skipped = description.unmeasured_runstatus
    frame = arff_tables.read_table(folder, "algorithm_runs.arff", "algorithm", measure, "runstatus", skipped=skipped)
    if frame.empty:
        raise InputError(f"{frame.attrs['path']}: holds no runs")
    frame = _with_equal_repetitions(frame)
    problem, keys = pd.factorize(pd.MultiIndex.from_frame(frame[[ID, REPETITION]]), sort=True)
    instances = [name for name, _ in keys]
    first = frame[REPETITION].min()
    problems = [name if repetition == first else f"{name} #{repetition:g}" for name, repetition in keys]
    runs = _runs(frame, measure, cutoff, problem)
    names, features, steps, categorical = _features(folder, description, instances)
    cv = read_by_instance(folder, "cv.arff", instances, "fold")
    folds = np.nan_to_num(arff_tables.numbers(cv, ["fold"])[:, 0], nan=-1).astype(int) if "fold" in cv else None
    known_cells = len(np.unique(runs.strategy * len(problems) + runs.problem))
    counts = {
        "cells have no usable run, and stay unknown": len(problems) * len(runs.strategies) - known_cells,
        "instances have no features": np.isnan(features).all(axis=1).sum(),
        f"features are categorical, and each of their {_MAX_CATEGORIES} commonest values is a feature": categorical,
        "instances have no fold, and only train": 0 if folds is None else (folds < 0).sum(),
    }
    notes = [f"{count} {text}." for text, count in counts.items() if count]
    return Aslib(RunSet(problems, instances, names, features, runs), cutoff, steps, folds, notes)
