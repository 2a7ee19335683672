"""ASlib scenarios (Bischl et al. 2016), read as run sets with folds and feature costs."""

import gzip
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any

import arff
import numpy as np
import pandas as pd
import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import STATUSES, FeatureStep, Runs
from slicewise.optimizer.values import Status, Strategy
from slicewise.prover_runner.formats.csv_tables import MISSING
from slicewise.prover_runner.formats.run_sets import RunSet, find_file
from slicewise.prover_runner.text_files import read_text

_STATUSES = {
    "ok": Status.SOLVED,
    "timeout": Status.TIMEOUT,
    "memout": Status.MEMORY,
    "crash": Status.CRASH,
    "not_applicable": Status.GAVE_UP,
    "other": Status.GAVE_UP,
}
_MISSING = -512  # what some feature programs write for a step that failed
_ID, _REPETITION = "instance_id", "repetition"
_MOST_CATEGORIES = 32  # of one feature, which might name each instance


def _listed(value: Any) -> list[Any]:
    """Nested entries stay as they are, for validation to refuse."""
    entries = value if isinstance(value, list) else [value]
    return [entry if isinstance(entry, list | dict | tuple) else str(entry) for entry in entries if entry]


_Names = Annotated[list[str], BeforeValidator(_listed)]


class _Step(BaseModel):
    provides: _Names
    requires: _Names = []


class _Kind(BaseModel):
    performance_type: Annotated[_Names, Field(min_length=1)]


class _Description(BaseModel):
    performance_measures: Annotated[_Names, Field(min_length=1)]
    algorithm_cutoff_time: Annotated[
        Annotated[float, Field(gt=0, allow_inf_nan=False)] | None, BeforeValidator(lambda v: None if v == "?" else v)
    ] = None
    feature_steps: Annotated[dict[str, _Step], BeforeValidator(lambda v: v or {})] = {}
    default_steps: _Names = []
    unmeasured_runstatus: str | None = None  # in our exports, that of the rows that only fill the matrix


@dataclass(frozen=True)
class Aslib:
    """A repetition of an instance is a problem of its own, in the instance's family."""

    run_set: RunSet
    cutoff: float
    steps: Sequence[FeatureStep]  # the default ones
    folds: Ints | None  # -1 where an instance has none
    notes: Sequence[str]


def is_aslib(folder: Path) -> bool:
    return folder.is_dir() and find_file(folder, "algorithm_runs.arff") is not None


def _describe(folder: Path) -> _Description:
    path = find_file(folder, "description.txt") or folder / "description.txt"
    try:
        document = yaml.safe_load(read_text(path).expandtabs(2))
        if (kind := _Kind.model_validate(document).performance_type[0]).lower() != "runtime":
            raise InputError(f"{path}: it measures {kind}, and only runtime can be scheduled")
        return _Description.model_validate(document)
    except ValidationError as error:
        cause = error.errors()[0]
        if not cause["loc"]:
            raise InputError(f"{path}: expected YAML with fields such as `performance_type: runtime`") from error
        raise InputError(f"{path}: {'.'.join(map(str, cause['loc']))}: {cause['msg']}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error
    except RecursionError as error:
        raise InputError(f"{path}: its lists or mappings are nested too deeply") from error


def _table(folder: Path, name: str, *required: str, skipped: str | None = None) -> Any:
    """None if the file is absent. Columns are named in lower case, and `attrs` holds the path.

    Rows with the runstatus `skipped` are left out. There can be many millions, so most are not even parsed.
    """
    if (path := find_file(folder, name)) is None:
        return None
    try:
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            ending = f",{skipped}\n"
            content = arff.load(("" if line.endswith(ending) else line for line in file) if skipped else file)
    except (arff.ArffException, ValueError, IndexError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {error}") from error
    frame = pd.DataFrame(content["data"], columns=[name.lower() for name, _ in content["attributes"]])
    if absent := [column for column in (_ID, *required) if column not in frame]:
        raise InputError(f"{path}: has no attribute {absent[0]}")
    if frame.columns.has_duplicates:
        raise InputError(f"{path}: two attributes are named {frame.columns[frame.columns.duplicated()][0]}")
    if skipped:
        frame = frame[frame["runstatus"] != skipped].reset_index(drop=True)
    frame[_ID] = frame[_ID].map(lambda name: f"{name:.15g}" if isinstance(name, float) else str(name))
    frame[_REPETITION] = frame[_REPETITION].fillna(1) if _REPETITION in frame else 1
    frame.attrs["path"] = path
    return frame


def _numbers(frame: Any, columns: Sequence[str]) -> Floats:
    try:
        values = frame.reindex(columns=columns).to_numpy(float, copy=True)
    except ValueError as error:
        raise InputError(f"{frame.attrs['path']}: {error}") from error
    return np.where(np.isfinite(values), values, np.nan)


def _by_instance(folder: Path, name: str, instances: Sequence[str], *required: str) -> Any:
    """The first repetition, with a row for each of `instances`."""
    frame = _table(folder, name, *required)
    if frame is None:
        return pd.DataFrame(index=instances)
    first = frame.sort_values(_REPETITION, kind="stable").drop_duplicates(_ID)
    return first.set_index(_ID).drop(columns=_REPETITION).reindex(instances)


def _runs(frame: Any, measure: str, cutoff: float, problem: Ints) -> Runs:
    words = frame["runstatus"].astype(str).str.strip().str.lower()
    if len(strange := words[~words.isin(_STATUSES) & frame["runstatus"].notna()]):
        raise InputError(f"{frame.attrs['path']}: runstatus {strange.iloc[0]!r} is none of {', '.join(_STATUSES)}")
    seconds, ok = _numbers(frame, [measure])[:, 0], (words == "ok").to_numpy()
    if (seconds[ok] < 0).any():
        raise InputError(f"{frame.attrs['path']}: a solved run has a negative {measure}")
    status = words.map({word: STATUSES.index(status) for word, status in _STATUSES.items()}).fillna(-1).to_numpy(int)
    status = np.where(ok & (seconds > cutoff), STATUSES.index(Status.TIMEOUT), status)
    strategy, names = pd.factorize(frame["algorithm"].astype(str), sort=True)
    spent = np.clip(np.nan_to_num(seconds, nan=cutoff), 0, cutoff)
    runs = Runs([Strategy(name, {}) for name in names], strategy, problem, status, spent, np.full(len(ok), cutoff))
    return runs.where((status >= 0) & ~(ok & np.isnan(seconds)))


def _with_equal_repetitions(frame: Any) -> Any:
    """A deterministic algorithm is often run once where others are repeated. Its run then stands for each of those."""
    if frame[_REPETITION].nunique() == 1:
        return frame
    once = ~frame.duplicated([_ID, "algorithm"], keep=False)
    repeated = frame[once].drop(columns=_REPETITION).merge(frame[[_ID, _REPETITION]].drop_duplicates(), on=_ID)
    whole = pd.concat([frame[~once], repeated], ignore_index=True)
    whole.attrs = frame.attrs
    return whole


def _default_steps(folder: Path, description: _Description) -> list[str]:
    """With those that they need, in the order in which they run."""
    steps, order = description.feature_steps, dict[str, None]()
    try:
        TopologicalSorter({name: step.requires for name, step in steps.items()}).prepare()
    except CycleError as error:
        raise InputError(f"{folder}: the feature steps {', '.join(error.args[1][1:])} require each other") from error

    waiting = list(description.default_steps or steps)[::-1]
    while waiting:
        if (name := waiting[-1]) not in steps:
            raise InputError(f"{folder}: the description names a feature step {name}, but does not define it")
        if needed := [step for step in steps[name].requires if step not in order]:
            waiting += needed[::-1]
        else:
            order[waiting.pop()] = None
    return list(order)


def attribute_name(name: str, taken: set[str]) -> str:
    """A name that ARFF can hold, and that differs in more than case from those in `taken`, which it joins."""
    name = re.sub(r"""['"\\]|[^\S ]""", "_", name)
    while name.lower() in taken:
        name += "_"
    taken.add(name.lower())
    return name


def _numeric_columns(cells: Any, taken: set[str]) -> dict[str, Floats]:
    """A feature as it is, or for a categorical one a column of 0 and 1 for each of its commonest values."""
    numbers = pd.to_numeric(cells, errors="coerce")
    if cells[numbers.isna()].dropna().astype(str).str.strip().str.lower().isin(MISSING).all():
        return {cells.name: numbers.to_numpy(float)}
    cells = cells.mask(numbers == _MISSING)
    commonest = cells.value_counts().sort_index().nlargest(_MOST_CATEGORIES).index
    return {
        attribute_name(f"{cells.name}={value}".lower(), taken): np.where(cells.isna(), np.nan, cells == value)
        for value in commonest
    }


def _features(
    folder: Path, description: _Description, instances: Sequence[str]
) -> tuple[list[str], Floats, list[FeatureStep], int]:
    """The names, the values, the steps, and how many features were categorical."""
    table, costs, statuses = (
        _by_instance(folder, f"feature_{kind}.arff", instances) for kind in ("values", "costs", "runstatus")
    )
    provided = {
        step: [name.lower() for name in description.feature_steps[step].provides if name.lower() in table]
        for step in _default_steps(folder, description)
    } or {"all": list(table)}
    taken = set(table)
    used = sorted({name for given in provided.values() for name in given})
    parts = {name: _numeric_columns(table[name], taken) for name in used}
    numeric = {name: column for part in parts.values() for name, column in part.items()}
    names = sorted(numeric)
    values, steps = _numbers(pd.DataFrame(numeric, index=table.index), names), []
    for step, given in provided.items():
        columns = np.array([names.index(part) for name in given for part in parts[name]], int)
        status = statuses.reindex(columns=[step.lower()]).iloc[:, 0].astype(str).str.lower()
        block = np.ix_((status != "ok").to_numpy(), columns)
        values[block] = np.where(values[block] == _MISSING, np.nan, values[block])
        seconds = np.maximum(np.nan_to_num(_numbers(costs, [step.lower()])[:, 0]), 0)
        needs = description.feature_steps[step].requires if description.feature_steps else []
        steps.append(FeatureStep(step, columns, seconds, (status == "presolved").to_numpy(), needs))
    return names, values, steps, sum(name not in numeric for name in used)


def read_aslib(folder: Path, budget: float | None = None) -> Aslib:
    """`budget` stands in for a cutoff that the description lacks."""
    description = _describe(folder)
    if not (cutoff := description.algorithm_cutoff_time or budget):
        raise InputError(f"{folder}: the description gives no algorithm_cutoff_time; give it with --budget")
    measure = description.performance_measures[0].lower()
    frame = _table(
        folder, "algorithm_runs.arff", "algorithm", measure, "runstatus", skipped=description.unmeasured_runstatus
    )
    if frame.empty:
        raise InputError(f"{frame.attrs['path']}: holds no runs")
    frame = _with_equal_repetitions(frame)
    problem, keys = pd.factorize(pd.MultiIndex.from_frame(frame[[_ID, _REPETITION]]), sort=True)
    instances, first = [name for name, _ in keys], frame[_REPETITION].min()
    problems = [name if repetition == first else f"{name} #{repetition:g}" for name, repetition in keys]
    runs = _runs(frame, measure, cutoff, problem)
    names, features, steps, categorical = _features(folder, description, instances)
    cv = _by_instance(folder, "cv.arff", instances, "fold")
    folds = np.nan_to_num(_numbers(cv, ["fold"])[:, 0], nan=-1).astype(int) if "fold" in cv else None
    counts = {
        "cells have no usable run, and stay unknown": len(problems) * len(runs.strategies)
        - len(np.unique(runs.strategy * len(problems) + runs.problem)),
        "instances have no features": np.isnan(features).all(axis=1).sum(),
        f"features are categorical, and each of their {_MOST_CATEGORIES} commonest values is a feature": categorical,
        "instances have no fold, and only train": 0 if folds is None else (folds < 0).sum(),
    }
    notes = [f"{count} {text}." for text, count in counts.items() if count]
    return Aslib(RunSet(problems, instances, names, features, runs), cutoff, steps, folds, notes)
